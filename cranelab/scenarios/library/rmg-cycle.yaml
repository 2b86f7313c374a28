format: 1
description: >-
  A rail-mounted gantry's splayed ropes tilt the load whenever the trolley moves. The crane does not
  chase that rocking, and sets the box down.
tags: [cycle, crane]
extends: cycle-to-next-bay.yaml
crane: {preset: rmg}
