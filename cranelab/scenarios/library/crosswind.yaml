format: 1
description: >-
  A gusty 8 m/s wind on the spreader's long side pushes it off the target. The crane leans into it
  and lands.
tags: [smoke, wind]
extends: _pick.yaml
seed: 4
weather: {wind_mps: 8, wind_from_deg: 90}
expect:
  corner_error_mm: {max: 20}
  time_s: {max: 24}
