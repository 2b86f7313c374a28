format: 1
start: {offset_m: [0.4, -0.25], height_m: 3, skew_deg: 2, sway_deg: [1.5, 0.5]}
controller:
  kind: MyLaw
  file: my_law.py
  params: {approach_per_s: 0.25, chase_per_s: 0.8}
