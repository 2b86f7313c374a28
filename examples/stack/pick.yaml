# A stack in C lands a swinging spreader over Modbus. Build it first: make -C examples/stack
format: 1
name: stack-in-c
command: [./stack]
protocol: modbus
timeout_s: 60
start: {offset_m: [0.12, -0.1], height_m: 2, skew_deg: 0.5, sway_deg: [0.4, 0.2]}
perception: {holes: ideal}
expect:
  outcome: landed
  lifted_m: {min: 0.25}
