extends: _base.yaml
description: It nearly always lands in a gusty wind, and accurately.
tags: [wind]
seeds: 40
perception: {holes: ideal}  # no pixels, so that 40 runs take seconds
weather:
  wind_mps: {uniform: [4, 9]}
expect:
  rates:
    landed: {min: 95%}
  percentiles:
    corner_error_mm: {p95: {max: 20}}
