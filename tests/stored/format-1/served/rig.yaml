format: 1
name: emulator of pick
bench: true
guarded_by: the emulator, in whose yard no one stands; this is never true of a real crane
links:
  crane:
    protocol: opcua
    url: opc.tcp://127.0.0.1:46717
    security: none
    heartbeat:
      out: {node: nsu=urn:cranelab:emulator;s=Heartbeat.Commander}
      back: {node: nsu=urn:cranelab:emulator;s=Heartbeat.Crane}
axes:
  trolley:
    profile: plain
    sign: 1
    zero_m: 0
    travel_m: [-10.0, 10.0]
    position_m: {node: nsu=urn:cranelab:emulator;s=Trolley.Position, scale: 1}
    speed_mps: {node: nsu=urn:cranelab:emulator;s=Trolley.Speed, scale: 1}
    command_mps: {node: nsu=urn:cranelab:emulator;s=Trolley.Command, scale: 1}
    run: {node: nsu=urn:cranelab:emulator;s=Trolley.Run}
    ready: {node: nsu=urn:cranelab:emulator;s=Trolley.Ready}
    fault: {node: nsu=urn:cranelab:emulator;s=Trolley.Fault}
    forward: {node: nsu=urn:cranelab:emulator;s=Trolley.Forward}
    reverse: {node: nsu=urn:cranelab:emulator;s=Trolley.Reverse}
    watchdog:
      timeout_ms: {node: nsu=urn:cranelab:emulator;s=Watchdog.Timeout, scale: 1}
      action: {node: nsu=urn:cranelab:emulator;s=Watchdog.Action}
      braked_stop: [1]
  gantry:
    profile: plain
    sign: 1
    zero_m: 0
    travel_m: [-100.0, 100.0]
    position_m: {node: nsu=urn:cranelab:emulator;s=Gantry.Position, scale: 1}
    speed_mps: {node: nsu=urn:cranelab:emulator;s=Gantry.Speed, scale: 1}
    command_mps: {node: nsu=urn:cranelab:emulator;s=Gantry.Command, scale: 1}
    run: {node: nsu=urn:cranelab:emulator;s=Gantry.Run}
    ready: {node: nsu=urn:cranelab:emulator;s=Gantry.Ready}
    fault: {node: nsu=urn:cranelab:emulator;s=Gantry.Fault}
    forward: {node: nsu=urn:cranelab:emulator;s=Gantry.Forward}
    reverse: {node: nsu=urn:cranelab:emulator;s=Gantry.Reverse}
    watchdog:
      timeout_ms: {node: nsu=urn:cranelab:emulator;s=Watchdog.Timeout, scale: 1}
      action: {node: nsu=urn:cranelab:emulator;s=Watchdog.Action}
      braked_stop: [1]
  skew:
    profile: plain
    sign: 1
    zero_deg: 0
    travel_deg: [-5.0, 5.0]
    position_deg: {node: nsu=urn:cranelab:emulator;s=Skew.Position, scale: 1}
    speed_degps: {node: nsu=urn:cranelab:emulator;s=Skew.Speed, scale: 1}
    command_degps: {node: nsu=urn:cranelab:emulator;s=Skew.Command, scale: 1}
    run: {node: nsu=urn:cranelab:emulator;s=Skew.Run}
    ready: {node: nsu=urn:cranelab:emulator;s=Skew.Ready}
    fault: {node: nsu=urn:cranelab:emulator;s=Skew.Fault}
    watchdog:
      timeout_ms: {node: nsu=urn:cranelab:emulator;s=Watchdog.Timeout, scale: 1}
      action: {node: nsu=urn:cranelab:emulator;s=Watchdog.Action}
      braked_stop: [1]
  hoist:
    profile: plain
    sign: 1
    zero_m: 0
    travel_m: [3.0, 20.182]
    position_m: {node: nsu=urn:cranelab:emulator;s=Hoist.Position, scale: 1}
    speed_mps: {node: nsu=urn:cranelab:emulator;s=Hoist.Speed, scale: 1}
    command_mps: {node: nsu=urn:cranelab:emulator;s=Hoist.Command, scale: 1}
    run: {node: nsu=urn:cranelab:emulator;s=Hoist.Run}
    ready: {node: nsu=urn:cranelab:emulator;s=Hoist.Ready}
    fault: {node: nsu=urn:cranelab:emulator;s=Hoist.Fault}
    forward: {node: nsu=urn:cranelab:emulator;s=Hoist.Forward}
    reverse: {node: nsu=urn:cranelab:emulator;s=Hoist.Reverse}
    watchdog:
      timeout_ms: {node: nsu=urn:cranelab:emulator;s=Watchdog.Timeout, scale: 1}
      action: {node: nsu=urn:cranelab:emulator;s=Watchdog.Action}
      braked_stop: [1]
spreader:
  landed:
  - {node: nsu=urn:cranelab:emulator;s=Spreader.Landed1}
  - {node: nsu=urn:cranelab:emulator;s=Spreader.Landed2}
  - {node: nsu=urn:cranelab:emulator;s=Spreader.Landed3}
  - {node: nsu=urn:cranelab:emulator;s=Spreader.Landed4}
  locked:
  - {node: nsu=urn:cranelab:emulator;s=Spreader.Locked1}
  - {node: nsu=urn:cranelab:emulator;s=Spreader.Locked2}
  - {node: nsu=urn:cranelab:emulator;s=Spreader.Locked3}
  - {node: nsu=urn:cranelab:emulator;s=Spreader.Locked4}
  open:
  - {node: nsu=urn:cranelab:emulator;s=Spreader.Open1}
  - {node: nsu=urn:cranelab:emulator;s=Spreader.Open2}
  - {node: nsu=urn:cranelab:emulator;s=Spreader.Open3}
  - {node: nsu=urn:cranelab:emulator;s=Spreader.Open4}
  lock: {node: nsu=urn:cranelab:emulator;s=Spreader.Lock}
  rope_load_n: {node: nsu=urn:cranelab:emulator;s=Spreader.RopeLoad, scale: 1}
  tilt_deg:
  - {node: nsu=urn:cranelab:emulator;s=Spreader.TiltX, scale: 1}
  - {node: nsu=urn:cranelab:emulator;s=Spreader.TiltY, scale: 1}
  wind_mps: {node: nsu=urn:cranelab:emulator;s=Wind.Speed, scale: 1}
operator:
  enable: {node: nsu=urn:cranelab:emulator;s=Operator.Enable}
  acknowledge: {node: nsu=urn:cranelab:emulator;s=Operator.Acknowledge}
  emergency_stop: {node: nsu=urn:cranelab:emulator;s=Operator.EmergencyStop}
outputs:
  warning: {node: nsu=urn:cranelab:emulator;s=Guard.Warning}
  alarm: {node: nsu=urn:cranelab:emulator;s=Guard.Alarm}
job:
  x_m: {node: nsu=urn:cranelab:emulator;s=Job.x_m, scale: 1}
  y_m: {node: nsu=urn:cranelab:emulator;s=Job.y_m, scale: 1}
  top_m: {node: nsu=urn:cranelab:emulator;s=Job.top_m, scale: 1}
  neighbours_top_m: {node: nsu=urn:cranelab:emulator;s=Job.neighbours_top_m, scale: 1}
  length_ft: {node: nsu=urn:cranelab:emulator;s=Job.length_ft, scale: 1}
  gross_kg: {node: nsu=urn:cranelab:emulator;s=Job.gross_kg, scale: 1}
cameras: {spreader-a: sim, spreader-b: sim}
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
  trolley_height_m: 21.482
  sheave_height_m: 1.3
