format: 1
description: >-
  A worker crosses the end of the block in fog and gusts, and both kinds of camera fail on the way.
  The guard misses no intrusion, and the crane lands.
tags: [guard, fog, wind, fault]
seed: 1
task: pick
timeout_s: 120
crane: {preset: rtg, rope_length_m: 12}
yard: {container: 40ft}
start: {offset_m: [0.4, -0.25], height_m: 3, skew_deg: 2, sway_deg: [1.5, 0.5]}
weather: {visibility_m: 80, wind_mps: 8, wind_from_deg: 90, light: day}
cameras: {spreader: {latency_ms: 80}, zone: {rate_hz: 5}}
perception: {holes: yolo, people: hog}
controller: {kind: antisway}
workers:
  - {path_m: [[-25, 9], [25, 9]], speed_mps: 1.4, start_s: 0}
faults:
  - {kind: camera_freeze, camera: spreader, at_s: 5, for_s: 2}
  - {kind: camera_cover, camera: zone, at_phase: descend, for_s: 1}
expect:
  outcome: landed
  corner_error_mm: {max: 25}
  time_s: {max: 90}
