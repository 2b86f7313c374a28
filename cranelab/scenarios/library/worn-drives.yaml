format: 1
description: >-
  The true crane has a longer rope, more mass, backlash, dead band and delay than the controller is
  told, and still lands.
tags: [crane]
extends: _pick.yaml
errors: {rope_length_m: 1, mass_percent: 15, backlash_mm: 5, dead_band_mps: 0.005, delay_ms: 80}
expect:
  time_s: {max: 24}
  corner_error_mm: {max: 15}
