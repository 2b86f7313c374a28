format: 1
description: >-
  A worker walks in during a pick in gusts of an 8 m/s wind and light fog. The crane stops, waits,
  and then lands.
tags: [guard, wind, fog]
seed: 1
start: {offset_m: [-0.4, 0.25], height_m: 3, skew_deg: 2, sway_deg: [1.5, 1]}
weather: {visibility_m: 200, wind_mps: 8, wind_from_deg: 70}
traffic: {cones: 5, poles: 2}
workers:
  - {path_m: [[-13, 13], [-1, 9.5], [9, 16]], speed_mps: 1.6}
expect:
  outcome: landed
  corner_error_mm: {max: 25}
  time_s: {max: 60}
  touchdown_speed_mps: {max: 0.3}
  lifted_m: {min: 0.25}
  guard_stops: {min: 1}
  false_stops: {max: 0}
  closest_moving_m: {min: 1}
