# A pick in a gusty wind and a light fog. A neighbour's hole starts nearer than the target's.
format: 1
seed: 1
start: {offset_m: [-0.4, 0.25], height_m: 3, skew_deg: 2, sway_deg: [1.5, 1]}
weather: {visibility_m: 200, wind_mps: 8, wind_from_deg: 70}
expect:
  outcome: landed
  corner_error_mm: {max: 25}
  time_s: {max: 40}
  touchdown_speed_mps: {max: 0.3}
  lifted_m: {min: 0.25}
