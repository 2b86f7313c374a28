format: 1
description: >-
  In winds of 4 to 10 m/s from any side, at least 95% of picks land within a minute, and none
  touches down outside the tolerance.
tags: [wind, ideal]
extends: _many.yaml
seeds: 40
weather: {wind_mps: {uniform: [4, 10]}}
expect:
  rates: {landed: {min: 95%}, missed: {max: 0%}, fault: {max: 0%}}
  percentiles:
    corner_error_mm: {p50: {max: 9}, p95: {max: 18}}
