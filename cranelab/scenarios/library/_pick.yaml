# What any pick in fair conditions must do.
format: 1
timeout_s: 30
start: {offset_m: [0.3, -0.2], height_m: 3, skew_deg: 1.5, sway_deg: [1.5, 0.5]}
expect:
  outcome: landed
  corner_error_mm: {max: 12}
  time_s: {max: 20}
  touchdown_speed_mps: {max: 0.3}
  lifted_m: {min: 0.25}
