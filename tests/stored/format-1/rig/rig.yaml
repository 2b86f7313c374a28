format: 1
name: emulator of pick
bench: false
guarded_by: the emulator, in whose yard no one stands; this is never true of a real crane
links:
  crane:
    protocol: modbus-tcp
    host: 127.0.0.1
    port: 33023
    unit: 5
    address_base: 1
    word_order: high-first
    heartbeat:
      out: {holding: 2}
      back: {holding: 13}
axes:
  trolley:
    profile: abb
    unit: 1
    sign: 1
    zero_m: 0
    travel_m: [-10.0, 10.0]
    control: {holding: 1}
    command_mps: {holding: 2, type: int16, scale: 6.14e-05}
    status: {holding: 4}
    speed_mps: {holding: 5, type: int16, scale: 6.14e-05}
    brake_open: {holding: 6, bit: 0}
    position_m: {holding: 7, type: int32, scale: 0.0001}
    watchdog:
      timeout_ms: {holding: 21, type: uint16, scale: 1}
      action: {holding: 22}
      braked_stop: [1]
  gantry:
    profile: abb
    unit: 2
    sign: 1
    zero_m: 0
    travel_m: [-100.0, 100.0]
    control: {holding: 1}
    command_mps: {holding: 2, type: int16, scale: 7.88e-05}
    status: {holding: 4}
    speed_mps: {holding: 5, type: int16, scale: 7.88e-05}
    brake_open: {holding: 6, bit: 0}
    position_m: {holding: 7, type: int32, scale: 0.0001}
    watchdog:
      timeout_ms: {holding: 21, type: uint16, scale: 1}
      action: {holding: 22}
      braked_stop: [1]
  skew:
    profile: cia402
    unit: 3
    sign: 1
    zero_deg: 0
    travel_deg: [-5.0, 5.0]
    control: {holding: 1}
    command_degps: {holding: 2, type: int16, scale: 5.25e-05}
    status: {holding: 4}
    speed_degps: {holding: 5, type: int16, scale: 5.25e-05}
    brake_open: {holding: 6, bit: 0}
    position_deg: {holding: 7, type: int32, scale: 0.0001}
    watchdog:
      timeout_ms: {holding: 21, type: uint16, scale: 1}
      action: {holding: 22}
      braked_stop: [1]
  hoist:
    profile: abb
    unit: 4
    sign: 1
    zero_m: 0
    travel_m: [3.0, 18.382]
    control: {holding: 1}
    command_mps: {holding: 2, type: int16, scale: 4.88e-05}
    status: {holding: 4}
    speed_mps: {holding: 5, type: int16, scale: 4.88e-05}
    brake_open: {holding: 6, bit: 0}
    position_m: {holding: 7, type: int32, scale: 0.0001}
    watchdog:
      timeout_ms: {holding: 21, type: uint16, scale: 1}
      action: {holding: 22}
      braked_stop: [1]
spreader:
  landed:
  - {holding: 11, bit: 0}
  - {holding: 11, bit: 1}
  - {holding: 11, bit: 2}
  - {holding: 11, bit: 3}
  locked:
  - {holding: 11, bit: 4}
  - {holding: 11, bit: 5}
  - {holding: 11, bit: 6}
  - {holding: 11, bit: 7}
  open:
  - {holding: 11, bit: 8}
  - {holding: 11, bit: 9}
  - {holding: 11, bit: 10}
  - {holding: 11, bit: 11}
  lock: {holding: 1, bit: 0}
  rope_load_n: {holding: 14, type: float32, scale: 1}
  tilt_deg:
  - {holding: 16, type: float32, scale: 1}
  - {holding: 18, type: float32, scale: 1}
  wind_mps: {holding: 20, type: float32, scale: 1}
operator:
  enable: {holding: 12, bit: 0}
  acknowledge: {holding: 12, bit: 1}
  emergency_stop: {holding: 12, bit: 2}
outputs:
  warning: {holding: 1, bit: 1}
  alarm: {holding: 1, bit: 2}
job:
  x_m: {holding: 31, type: float32, scale: 1}
  y_m: {holding: 33, type: float32, scale: 1}
  top_m: {holding: 35, type: float32, scale: 1}
  neighbours_top_m: {holding: 37, type: float32, scale: 1}
  length_ft: {holding: 39, type: float32, scale: 1}
  gross_kg: {holding: 41, type: float32, scale: 1}
cameras:
  spreader-a:
    source: rtsp://127.0.0.1:36131/spreader-a
    lens:
      size_px: [320, 240]
      focal_px: [228.50368107873834, 228.50368107873834]
      centre_px: [159.5, 119.5]
      distortion: [-0.12, 0.02, 0.0, 0.0, 0.0]
    latency_ms: 262.0
    rate_hz: 5.0
    position_m: [0.0, 0.2715, 0.2]
    forward: [0.0, -0.258819, -0.965926]
    right: [1.0, 0.0, 0.0]
  spreader-b:
    source: rtsp://127.0.0.1:36131/spreader-b
    lens:
      size_px: [320, 240]
      focal_px: [228.50368107873834, 228.50368107873834]
      centre_px: [159.5, 119.5]
      distortion: [-0.12, 0.02, 0.0, 0.0, 0.0]
    latency_ms: 262.0
    rate_hz: 5.0
    position_m: [0.0, -0.2715, 0.2]
    forward: [0.0, 0.258819, -0.965926]
    right: [1.0, 0.0, 0.0]
crane:
  preset: rtg
  rope_offset_m: 0.0
  spreader_mass_kg: 12000.0
  sheave_spacing_m: [1.0, 5.0]
  trolley_sheave_spacing_m: null
  side_shift_mm: 0.0
  rope_stiffness_mn: 60.0
  rope_damping_ms: 5.0
  sway_damping_ratio: 0.005
  wind_area_m2: [8.0, 3.0]
  wind_centre_m: 0.4
  physics_hz: 250
  trolley: {speed_mps: 1.17, accel_mps2: 0.3, jerk_mps3: 1.5, lag_ms: 100.0, encoder_mm: 1.0, delay_ms: 0.0}
  gantry: {speed_mps: 1.5, accel_mps2: 0.2, jerk_mps3: 1.0, lag_ms: 150.0, encoder_mm: 1.0, delay_ms: 0.0}
  hoist: {speed_mps: 0.93, accel_mps2: 0.3, jerk_mps3: 1.5, lag_ms: 100.0, encoder_mm: 1.0, delay_ms: 0.0, laden_speed_mps: 0.47}
  skew: {speed_degps: 1.0, accel_degps2: 2.0, jerk_degps3: 10.0, lag_ms: 100.0, encoder_deg: 0.005, delay_ms: 0.0, range_deg: 5.0}
  trolley_height_m: 19.682
  sheave_height_m: 1.3
