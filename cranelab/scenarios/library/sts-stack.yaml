format: 1
description: >-
  On 35 m of splayed ropes an off-centre load rocks for a long time. It is set down within the
  tolerance.
tags: [stack, crane]
extends: stack.yaml
timeout_s: 70
crane: {preset: sts}
