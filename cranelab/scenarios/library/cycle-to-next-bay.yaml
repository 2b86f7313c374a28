format: 1
description: >-
  A 20ft box is carried to another row and bay, so that trolley and gantry travel together, and is
  set down.
tags: [cycle, container]
task: cycle
timeout_s: 110
yard: {container: 20ft, bays: 3}
destination: {row: 1, bay: -1}
start: {offset_m: [0.3, -0.2], height_m: 3, skew_deg: 1, sway_deg: [1, 0.5]}
expect:
  outcome: landed
  corner_error_mm: {max: 12}
  across_mm: {max: 18}
  along_mm: {max: 18}
  travel_time_s: {max: 25}
  travel_sway_mm: {max: 30}
