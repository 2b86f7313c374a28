format: 1
description: >-
  A worker walks into the danger zone. The crane stops within the guard's reaction time, stands
  until the zone is clear, and then lands.
tags: [smoke, guard]
extends: _intrusion.yaml

