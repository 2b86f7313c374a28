format: 1
description: >-
  Every preset lands on every size of container, with any cargo, in a light wind.
tags: [crane, container, ideal]
extends: _many.yaml
seeds: 30
crane: {preset: {choice: [rtg, rmg, sts]}}
yard:
  container: {choice: [20ft, 40ft, 40ft-hc, 45ft]}
  cargo_kg: {uniform: [0, 26000]}
weather: {wind_mps: 3}
expect:
  rates: {landed: {min: 100%}}
  percentiles:
    corner_error_mm: {p95: {max: 12}}
