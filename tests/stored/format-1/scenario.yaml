format: 1
name: stored
seed: 7
task: pick
timeout_s: 0.5
crane: {preset: rtg, rope_length_m: 14}
yard: {container: 20ft}
start: {offset_m: [0.2, -0.1], height_m: 2, skew_deg: 1, sway_deg: [1, 0.5]}
weather: {visibility_m: 80, wind_mps: 5, wind_from_deg: 90, light: dusk}
cameras: {spreader: {latency_ms: 80}}
perception: {holes: lbp, model: model.npz}
controller: {kind: antisway, params: {bandwidth_radps: 1.5}}
faults:
  - {kind: camera_freeze, camera: spreader-b, at_s: 0.3, for_s: 2}
expect:
  outcome: timeout
  attempts: {max: 0}
