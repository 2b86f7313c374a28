format: 1
description: >-
  In 8 m of visibility the holes are faint from the starting height. The crane takes longer, but
  lands as true as on a clear day.
tags: [fog]
extends: _pick.yaml
timeout_s: 40
weather: {visibility_m: 8}
expect:
  time_s: {max: 33}
