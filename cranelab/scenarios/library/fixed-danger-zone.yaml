format: 1
description: >-
  A worker crosses a danger zone on the ground, outside the load's own. The crane stops for it, and
  lands afterward.
tags: [guard, zone]
extends: _intrusion.yaml
zones:
  - {kind: danger, polygon_m: [[-2, 13], [2, 13], [2, 16], [-2, 16]]}
workers:
  - {path_m: [[-10, 15.2], [10, 15.2]], speed_mps: 1.6}
expect:
  closest_moving_m: {min: 8}
