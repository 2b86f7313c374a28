format: 1
description: >-
  Whole moves to rows on either side, with any cargo, all end on the destination, and the travel
  leaves little swing.
tags: [cycle, ideal]
extends: _many.yaml
seeds: 8
task: cycle
timeout_s: 150
yard: {rows: 9, bays: 1, cargo_kg: {uniform: [0, 26000]}}
destination: {row: {choice: [-3, -2, 2, 3]}, bay: 0}
expect:
  travel_sway_mm: {max: 30}
  rates: {landed: {min: 100%}}
