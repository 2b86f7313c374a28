# What any set-down on a stack in fair conditions must do.
format: 1
task: stack
timeout_s: 50
start: {offset_m: [0.3, -0.2], height_m: 3, skew_deg: 1.5, sway_deg: [1, 0.5]}
expect:
  outcome: landed
  across_mm: {max: 18}
  along_mm: {max: 18}
  time_s: {max: 40}
  touchdown_speed_mps: {max: 0.3}
