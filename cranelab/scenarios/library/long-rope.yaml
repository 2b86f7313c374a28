format: 1
description: >-
  On 35 m of parallel ropes a swing takes 12 s. The gains follow the rope, and it is damped all the
  same.
tags: [crane, sway]
extends: _pick.yaml
timeout_s: 45
crane: {rope_length_m: 35}
expect:
  time_s: {max: 35}
  residual_sway_mm: {max: 15}
