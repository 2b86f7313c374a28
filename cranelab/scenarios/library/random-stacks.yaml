format: 1
description: >-
  Loads of 10 to 26 t are set down in winds of up to 4 m/s, in blocks where no box stands square.
tags: [stack, wind, ideal]
extends: _many.yaml
task: stack
timeout_s: 90
yard: {cargo_kg: {uniform: [6250, 22250]}, askew_mm: 20, askew_deg: 0.1}
weather: {wind_mps: {uniform: [0, 4]}}
expect:
  rates: {landed: {min: 95%}, missed: {max: 0%}, fault: {max: 0%}}
  percentiles:
    across_mm: {p95: {max: 18}}
    along_mm: {p95: {max: 18}}
