format: 1
description: >-
  Frames begin to arrive a second late. The crane does not land on pictures that old.
tags: [fault, hold]
extends: _hold.yaml
faults:
  - {kind: camera_late, camera: spreader, by_ms: 1000, at_s: 4}
