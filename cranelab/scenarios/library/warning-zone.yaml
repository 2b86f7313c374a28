format: 1
description: >-
  A worker in a warning zone on the ground slows the crane, but does not stop it.
tags: [guard, zone]
extends: _pick.yaml
timeout_s: 35
zones:
  - {kind: warning, polygon_m: [[-2, 13], [2, 13], [2, 16], [-2, 16]]}
workers:
  - {path_m: [[-8, 15.2], [0, 15.2]]}
expect:
  time_s: {max: 28}
  events:
    - {event: slow, within_s: 6, of: workers.0}
    - {never: stop}
