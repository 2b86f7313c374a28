# One ABB drive on a bench, over Modbus RTU, as the trolley of a simulated crane.
# The registers of its position and its timeout differ between products: look yours up.
format: 1
bench: true
guarded_by: the cover over the motor's shaft

links:
  drive:
    protocol: modbus-rtu
    device: /dev/serial/by-path/your-adapter
    baud: 115200
    parity: even
    stop_bits: 1
    unit: 1
    address_base: 400001
    word_order: low-first

axes:
  trolley:
    profile: abb
    sign: 1
    zero_m: 0
    travel_m: [-10, 10]
    control: {holding: 400001}
    command_mps: {holding: 400002, type: int16, scale: 0.00005}  # 20000 is 1 m/s
    status: {holding: 400004}
    speed_mps: {holding: 400005, type: int16, scale: 0.00005}
    position_m: {holding: 400006, type: int32, scale: 0.001}
    watchdog:
      timeout_ms: {holding: 431632, type: uint32, scale: 100}  # 58.16, as 32 bits
      action: {holding: 405814}
      trip: [1, 4]  # Fault and Fault always: with no brake, the motor coasts
  gantry: sim
  skew: sim
  hoist: sim

spreader: sim
operator: sim
cameras: {spreader-a: sim, spreader-b: sim}
crane:
  trolley: {speed_mps: 1, accel_mps2: 0.3, lag_ms: 100}
