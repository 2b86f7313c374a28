format: 1
description: >-
  The crane lands under floodlights, with hard shadows, long exposures and noise.
tags: [night, wind]
start: {offset_m: [0.3, 0.3], height_m: 3, skew_deg: -1.5, sway_deg: [1, 1]}
weather: {light: night, wind_mps: 4}
