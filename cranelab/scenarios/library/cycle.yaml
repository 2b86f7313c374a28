format: 1
description: >-
  A whole move: a pick, 20 m of trolley travel over the stacks that leaves under 20 mm of swing, and
  a set-down.
tags: [cycle]
task: cycle
timeout_s: 240
yard: {rows: 17, bays: 1}
destination: {row: 7, bay: 0}
start: {offset_m: [0.4, -0.25], height_m: 3, skew_deg: 1, sway_deg: [1.5, 0.5]}
expect:
  outcome: landed
  travel_sway_mm: {max: 20}
