format: 1
description: >-
  The crane lands in heavy rain, with wet steel, water in the castings, and drops on both cameras'
  windows.
tags: [rain, wind]
start: {offset_m: [-0.3, 0.2], height_m: 3, skew_deg: 1.5, sway_deg: [1, 1]}
yard: {water_in_holes: 0.5}
weather: {rain_mmph: 25, wind_mps: 4}
cameras: {spreader: {lens_drops: 5}}
