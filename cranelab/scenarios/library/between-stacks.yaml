format: 1
description: >-
  The target lies between stacks one tier higher. The spreader steadies above them, and goes down
  the gap without touching.
tags: [container]
extends: _pick.yaml
timeout_s: 45
yard: {neighbour_tiers: [3, 3]}
start: {height_m: 4}
expect:
  time_s: {max: 35}
