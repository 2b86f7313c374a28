format: 1
description: >-
  The guard stops the crane for a worker under floodlights as it does by day.
tags: [guard, night]
extends: _intrusion.yaml
weather: {light: night}
