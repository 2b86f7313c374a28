format: 1
description: >-
  The trolley stands for four seconds while it is steered. Nothing winds up, and the spreader lands
  once it runs again.
tags: [fault]
extends: _pick.yaml
timeout_s: 35
faults:
  - {kind: drive_stall, axis: trolley, at_s: 2, for_s: 4}
expect:
  time_s: {max: 26}
