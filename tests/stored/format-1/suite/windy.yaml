extends: pick
description: A stored case.
tags: [wind]
seeds: 3
timeout_s: 1
perception: {holes: ideal}
weather: {wind_mps: {uniform: [2, 8]}, light: {choice: [day, dusk]}}
changes:
  - {at_s: 0.2, kick_mps: [0.1, 0]}
  - {at_s: 0.4, jog: {trolley_mps: 0.1}}
expect:
  events: [{never: land}]
  rates: {landed: {min: 50%}}
  percentiles: {lowest_height_m: {p50: {min: 1}}}
