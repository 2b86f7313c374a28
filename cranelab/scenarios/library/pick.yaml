# A swinging spreader, and a container that is not where the job says, on a calm, clear day.
format: 1
start: {offset_m: [0.4, -0.25], height_m: 3, skew_deg: 2, sway_deg: [1.5, 0.5]}
expect:
  outcome: landed
  lifted_m: {min: 0.25}
