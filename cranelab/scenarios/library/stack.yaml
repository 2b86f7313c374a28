format: 1
description: >-
  20 t, off centre, is set on a stack whose holes the load hides, in a block where no box stands
  quite square.
tags: [stack]
task: stack
yard: {cargo_kg: 16250, cargo_offset_m: [0.05, 0.4], askew_mm: 30, askew_deg: 0.2, tilt_mm: 10}
start: {offset_m: [0.4, -0.25], height_m: 3, skew_deg: 2, sway_deg: [1.5, 0.5]}
expect:
  outcome: landed
  across_mm: {max: 25}
  along_mm: {max: 38}
