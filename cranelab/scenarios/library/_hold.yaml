# A pick that must not be made: the crane waits above the stacks, and touches nothing.
format: 1
timeout_s: 20
start: {offset_m: [0.3, -0.2], height_m: 3, skew_deg: 1.5, sway_deg: [1.5, 0.5]}
expect:
  outcome: held
  attempts: {max: 0}
  lowest_height_m: {min: 0.8}
