format: 1
description: >-
  A worker makes for the load from anywhere across the lanes, at 1.1 to 1.6 m/s. The crane is at
  rest before they are within 3 m of it.
tags: [guard, hold, ideal]
extends: _many.yaml
timeout_s: 20
perception: {people: ideal}
workers:
  - path_m: [[{uniform: [-12, 12]}, 16], [{uniform: [-1, 1]}, 8]]
    speed_mps: {uniform: [1.1, 1.6]}
expect:
  outcome: held
  touchdown_speed_mps: null
  closest_moving_m: {min: 3}
  false_stops: {max: 0}
  events:
    - {event: stop, within_s: 0.75, of: intrusion}
    - {event: still, within_s: 2.3, of: stop}
