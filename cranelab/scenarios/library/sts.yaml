format: 1
description: >-
  A ship-to-shore crane, with 35 m of splayed ropes and a slow gantry, lands with the default
  tuning.
tags: [crane]
extends: _pick.yaml
timeout_s: 45
crane: {preset: sts}
expect:
  time_s: {max: 35}
