format: 1
description: >-
  One zone camera freezes for three seconds. The guard stops the crane though nobody is there, and
  lets it land once it sees again.
tags: [guard, fault]
extends: _pick.yaml
timeout_s: 35
perception: {people: hog}
faults:
  - {kind: camera_freeze, camera: zone-a, at_s: 5, for_s: 3}
expect:
  time_s: {max: 29}
  blind_stops: {min: 1, max: 1}
  false_stops: {max: 0}
  events:
    - {event: stop, within_s: 0.75, of: faults.0}
    - {event: still, within_s: 2.3, of: stop}
