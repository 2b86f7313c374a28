format: 1
description: >-
  Rusty boxes, grit in the castings, smeared lenses and compressed frames do not spoil a landing.
tags: [cameras]
extends: _pick.yaml
yard: {wear: 1, debris_in_holes: 0.5}
cameras: {spreader: {lens_dirt: 0.3, jpeg_quality: 60}}
expect:
  corner_error_mm: {max: 15}
