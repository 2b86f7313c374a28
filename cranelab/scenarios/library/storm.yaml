format: 1
description: >-
  A 30 m/s storm could blow the spreader over the next row, which looks the same. The crane does not
  try to land.
tags: [wind, hold]
extends: _hold.yaml
weather: {wind_mps: 30, wind_from_deg: 90}
