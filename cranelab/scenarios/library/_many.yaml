# Picks from random starts. The ideal sensor makes many runs cheap.
format: 1
seeds: 20
timeout_s: 60
perception: {holes: ideal}
start:
  offset_m: [{uniform: [-0.5, 0.5]}, {uniform: [-0.5, 0.5]}]
  height_m: 3
  skew_deg: {uniform: [-3, 3]}
  sway_deg: [{uniform: [-2, 2]}, {uniform: [-2, 2]}]
expect:
  touchdown_speed_mps: {max: 0.3}
