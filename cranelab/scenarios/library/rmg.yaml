format: 1
description: >-
  A rail-mounted gantry, with splayed ropes and other drives, lands with the default tuning.
tags: [crane]
extends: _pick.yaml
crane: {preset: rmg}
