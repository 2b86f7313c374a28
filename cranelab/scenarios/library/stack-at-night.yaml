format: 1
description: >-
  A box is set on a stack under floodlights, by holes that are remembered and not seen.
tags: [stack, night]
extends: _set-down.yaml
weather: {light: night}
