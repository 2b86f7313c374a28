format: 1
description: >-
  A worker crosses the end of the block while a load travels. The crane stops, stands until the
  zones are clear, and then finishes its move.
tags: [cycle, guard]
task: cycle
timeout_s: 180
yard: {rows: 7, bays: 1}
destination: {row: 2, bay: 0}
start: {offset_m: [0.3, -0.2], height_m: 3, skew_deg: 1, sway_deg: [1, 0.5]}
workers:
  - {path_m: [[-4, 16], [1, 9], [9, 18]], speed_mps: 1.6, at_phase: travel}
expect:
  outcome: landed
  guard_stops: {min: 1}
  false_stops: {max: 0}
  closest_moving_m: {min: 1}
