format: 1
description: >-
  The block stands 0.9 m from where the job says and is turned by 4°. The crane finds the target,
  and not its neighbour.
tags: [sway]
extends: _pick.yaml
start: {offset_m: [-0.75, 0.5], skew_deg: -4}
