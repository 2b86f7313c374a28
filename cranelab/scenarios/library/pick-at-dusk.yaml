format: 1
description: >-
  The holes are found under a low sun, with glare in the lenses.
tags: [dusk]
extends: _pick.yaml
weather: {light: dusk}
cameras: {spreader: {glare: 0.4}}
