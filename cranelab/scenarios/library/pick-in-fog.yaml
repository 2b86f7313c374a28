format: 1
description: >-
  The crane lands in 30 m of visibility and a gusty 8 m/s wind, though both cameras freeze for two
  seconds on the way.
tags: [fog, wind, fault]
start: {offset_m: [0.4, -0.25], height_m: 3, skew_deg: 2, sway_deg: [1.5, 0.5]}
weather: {visibility_m: 30, wind_mps: 8}
faults:
  - {kind: camera_freeze, camera: spreader, at_s: 5, for_s: 2}
expect:
  outcome: landed
  time_s: {max: 90}
