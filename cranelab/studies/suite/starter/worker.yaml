extends: _base.yaml
description: The crane stops for a worker who walks in, and lands once they have gone.
tags: [smoke, guard]
timeout_s: 90
perception: {holes: ideal, people: ideal}
workers:
  - {path_m: [[-14, 14], [-1, 8.5], [12, 18]], speed_mps: 1.6}
expect:
  closest_moving_m: {min: 1}
  events:
    - {event: stop, within_s: 1, of: intrusion}
