format: 1
description: >-
  Frames that come at 8 Hz and 300 ms late are allowed for, and do not unsettle the swing.
tags: [cameras]
extends: _pick.yaml
cameras: {spreader: {rate_hz: 8, latency_ms: 300, jitter_ms: 40}}
