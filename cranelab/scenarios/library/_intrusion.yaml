# A worker walks through the danger zone while the crane moves, and out again.
format: 1
extends: _pick.yaml
timeout_s: 45
workers:
  - {path_m: [[-9, 16], [-1, 10], [6, 17]], speed_mps: 1.6}
expect:
  time_s: {max: 38}
  guard_stops: {min: 1}
  blind_stops: {max: 0}
  false_stops: {max: 0}
  closest_moving_m: {min: 4}
  events:
    - {event: stop, within_s: 0.75, of: intrusion}
    - {event: still, within_s: 2.3, of: stop}
