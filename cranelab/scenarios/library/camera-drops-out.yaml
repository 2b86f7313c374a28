format: 1
description: >-
  One camera sends nothing for three seconds of the descent. The crane breaks off, and lands when
  the frames are back.
tags: [fault]
extends: _pick.yaml
timeout_s: 35
faults:
  - {kind: camera_drop, camera: spreader-b, at_phase: descend, for_s: 3}
expect:
  time_s: {max: 28}
  events:
    - {event: hold, within_s: 1, of: faults.0}
