format: 1
description: >-
  With no neighbour at the target's level, nothing would be in sight at contact. The crane keeps the
  load in the air.
tags: [stack, hold]
extends: _hold.yaml
task: stack
timeout_s: 30
yard: {rows: 1, bays: 1}
