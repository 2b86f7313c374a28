format: 1
description: >-
  A swing of 4°, which is 0.8 m to each side, is damped in a few periods and leaves almost none at
  contact.
tags: [smoke, sway]
extends: _pick.yaml
start: {sway_deg: [3.5, -2]}
expect:
  time_s: {max: 23}
  residual_sway_mm: {max: 15}
