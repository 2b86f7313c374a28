format: 1
description: >-
  The holes are found at night on wet steel, through falling rain.
tags: [night, rain]
extends: _pick.yaml
weather: {light: night, rain_mmph: 10}
expect:
  corner_error_mm: {max: 15}
