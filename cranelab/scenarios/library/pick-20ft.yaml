format: 1
description: >-
  A 20ft box is picked, with its cargo well off centre.
tags: [container]
extends: _pick.yaml
yard: {container: 20ft, cargo_kg: 20000, cargo_offset_m: [0.1, 0.5]}
