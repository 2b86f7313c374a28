format: 1
description: >-
  One camera is knocked 1° out of line, which is 50 mm at the starting height. The error shrinks
  with the range, and the spreader lands.
tags: [fault]
extends: _pick.yaml
faults:
  - {kind: camera_knock, camera: spreader-a, by_deg: 1, at_s: 4}
expect:
  corner_error_mm: {max: 20}
  time_s: {max: 24}
