format: 1
description: >-
  From any start within 0.5 m, 3° of skew and 2° of sway on each axis, every calm pick lands, at the
  first attempt and within a few millimetres.
tags: [sway, ideal]
extends: _many.yaml
expect:
  attempts: {max: 1}
  rates: {landed: {min: 100%}}
  percentiles:
    corner_error_mm: {p95: {max: 8}}
    time_s: {p95: {max: 18}}
