format: 1
description: >-
  A worker walks up to the load and crouches there. The crane stops, and does not start again.
tags: [guard, hold]
extends: _hold.yaml
workers:
  - {path_m: [[-7, 16], [0, 8.5]], speed_mps: 1.6, crouches: true}
expect:
  guard_stops: {min: 1, max: 1}
  closest_moving_m: {min: 4}
  events:
    - {event: stop, within_s: 0.75, of: intrusion}
    - {event: still, within_s: 2.3, of: stop}
