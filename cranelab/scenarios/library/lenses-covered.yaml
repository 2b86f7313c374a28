format: 1
description: >-
  Both lenses are covered on the way down. The crane stops where it is, and waits.
tags: [smoke, fault, hold]
timeout_s: 30
start: {offset_m: [0.2, -0.1], height_m: 3, skew_deg: 1, sway_deg: [1, 0.5]}
faults:
  - {kind: camera_cover, camera: spreader, at_phase: descend}
expect:
  outcome: held
  attempts: {max: 0}
