format: 1
timeout_s: 0.8
perception: {holes: ideal, people: ideal}
cameras:
  zone:
    poles:
      - {at_m: [11, 19.6], aim_m: [-1.3, 1.4]}
      - {at_m: [-11, 19.6], height_m: 7, aim_m: [1.3, 1.4]}
workers:
  - {path_m: [[0, 9], [5, 9]], speed_mps: 1.2, waits_s: [0.2], crouches: true}
traffic: {trucks: 1, cones: 2}
zones:
  - {kind: warning, polygon_m: [[-3, 11], [3, 11], [0, 14]]}
guard: {clear_s: 3}
expect: {outcome: timeout, guard_stops: {min: 1}}
