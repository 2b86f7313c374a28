format: 1
name: jog
seed: 3
timeout_s: 0.7
perception: {holes: ideal, people: ideal}
zones:
  - {kind: danger, polygon_m: [[-3, 11], [3, 11], [0, 14]]}
changes:
  - {at_s: 0.1, wind_mps: 6}
  - {at_s: 0.1, visibility_m: 300}
  - {at_s: 0.2, light: dusk}
  - {at_s: 0.2, worker: {path_m: [[0, 12], [5, 12]]}}
  - {at_s: 0.3, params: {bandwidth_radps: 1.2}}
  - {at_s: 0.3, kick_mps: [0.1, 0]}
  - {at_s: 0.4, jog: {gantry_mps: 0.2, for_s: 0.1}}
  - {at_s: 0.6, control: auto}
expect: {outcome: timeout}
