format: 1
description: >-
  An empty 20ft box is set down by its neighbours' holes, and is unlocked only once it stands.
tags: [smoke, stack, container]
extends: _set-down.yaml
yard: {container: 20ft, cargo_kg: 0}
