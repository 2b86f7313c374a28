# What all the cases share. A file whose name starts with _ is not itself run.
format: 1
timeout_s: 60
crane: {preset: rtg, rope_length_m: 12}
# controller: {kind: MyController, file: ../my_controller.py}
start:
  offset_m: [{uniform: [-0.5, 0.5]}, {uniform: [-0.5, 0.5]}]
  skew_deg: {uniform: [-3, 3]}
  sway_deg: [1.5, 0.5]
