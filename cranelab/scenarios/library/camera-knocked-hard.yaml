format: 1
description: >-
  One camera is knocked 3.5° out of line, which would miss by 40 mm. The crane sees its picture
  jump, and does not land.
tags: [fault, hold]
extends: _hold.yaml
faults:
  - {kind: camera_knock, camera: spreader-a, by_deg: 3.5, at_s: 4}
