format: 1
description: >-
  On a calm, clear day, a swinging spreader lands on a container that is not where the job says, and
  lifts it.
tags: [sway]
start: {offset_m: [0.4, -0.25], height_m: 3, skew_deg: 2, sway_deg: [1.5, 0.5]}
expect:
  outcome: landed
  lifted_m: {min: 0.25}
