format: 1
description: >-
  The trolley's encoder drifts by 5 mm a second. The cameras correct it, and the spreader lands.
tags: [fault]
extends: _pick.yaml
faults:
  - {kind: encoder_drift, axis: trolley, drift_mps: 0.005}
expect:
  corner_error_mm: {max: 18}
