format: 1
description: >-
  One camera repeats its last picture under new time stamps from the start of the descent. The crane
  notices, and does not land on it.
tags: [fault, hold]
extends: _hold.yaml
faults:
  - {kind: camera_freeze, camera: spreader-a, at_phase: descend}
expect:
  lowest_height_m: {min: 0.4}
  events:
    - {event: hold, within_s: 1, of: faults.0}
