format: 1
description: >-
  A 14 m/s gust strikes as the descent begins. The crane rides it out, and lands within the
  tolerance.
tags: [fault, wind]
extends: _pick.yaml
timeout_s: 60
weather: {wind_mps: 3, wind_from_deg: 90}
faults:
  - {kind: gust, peak_mps: 14, at_phase: descend, for_s: 4}
expect:
  corner_error_mm: {max: 20}
  time_s: {max: 52}
