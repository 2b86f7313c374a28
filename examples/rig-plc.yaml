# A crane whose PLC speaks OPC UA. Every address, sign, scale and limit here is an example:
# replace each with your own crane's, and prove it with `cranelab check`.
format: 1
name: rtg-7
guarded_by: the block's fence and its gate interlock

links:
  plc:
    protocol: opcua
    url: opc.tcp://192.0.2.10:4840
    security: basic256sha256
    certificate: certificates/cranelab.der
    private_key: certificates/cranelab.pem
    server_certificate: certificates/plc.der
    user: cranelab
    password_env: PLC_PASSWORD
    heartbeat:
      out: {node: "nsu=urn:example:crane;s=Auto.Watchdog"}
      back: {node: "nsu=urn:example:crane;s=Plc.Cycle"}

axes:
  trolley:
    profile: plain
    sign: 1
    zero_m: 12.5
    travel_m: [-9, 9]
    position_m: {node: "nsu=urn:example:crane;s=Trolley.Position", scale: 0.001}
    speed_mps: {node: "nsu=urn:example:crane;s=Trolley.Speed", scale: 0.0166667}  # m/min
    command_mps: {node: "nsu=urn:example:crane;s=Auto.Trolley.Percent", scale: 0.0117}
    forward: {node: "nsu=urn:example:crane;s=Auto.Trolley.Forward"}
    reverse: {node: "nsu=urn:example:crane;s=Auto.Trolley.Reverse"}
    fault: {node: "nsu=urn:example:crane;s=Trolley.Fault"}
    delay_ms: 400  # the PLC opens the brake when a direction is set
    watchdog: &in-the-plcs-program {timeout_ms: {fixed: 200}, action: {fixed: 1}, braked_stop: [1]}
  gantry:
    profile: plain
    sign: -1
    zero_m: 0
    travel_m: [-240, -10]
    position_m: {node: "nsu=urn:example:crane;s=Gantry.Position", scale: 0.001}
    speed_mps: {node: "nsu=urn:example:crane;s=Gantry.Speed", scale: 0.0166667}
    command_mps: {node: "nsu=urn:example:crane;s=Auto.Gantry.Speed", scale: 0.0166667}
    fault: {node: "nsu=urn:example:crane;s=Gantry.Fault"}  # it shows the watchdog act
    watchdog: *in-the-plcs-program
  skew:
    profile: plain
    sign: 1
    zero_deg: 0
    travel_deg: [-5, 5]
    position_deg: {node: "nsu=urn:example:crane;s=Skew.Angle", scale: 1}
    speed_degps: {node: "nsu=urn:example:crane;s=Skew.Rate", scale: 1}
    command_degps: {node: "nsu=urn:example:crane;s=Auto.Skew.Rate", scale: 1}
    fault: {node: "nsu=urn:example:crane;s=Skew.Fault"}
    watchdog: *in-the-plcs-program
  hoist:  # the driver lowers. The encoder gives the height, so its sign is turned.
    profile: manual
    sign: -1
    zero_m: 20.2
    travel_m: [3, 20]
    position_m: {node: "nsu=urn:example:crane;s=Hoist.Height", scale: 0.001}
    speed_mps: {node: "nsu=urn:example:crane;s=Hoist.Speed", scale: 0.0166667}

spreader:  # with no `lock` and `unlock`, the driver turns the twistlocks
  landed: {node: "nsu=urn:example:crane;s=Spreader.Landed"}
  locked: {node: "nsu=urn:example:crane;s=Spreader.Locked"}
  open: {node: "nsu=urn:example:crane;s=Spreader.Unlocked"}
  rope_load_n: {node: "nsu=urn:example:crane;s=Hoist.Tonnes", scale: 9807}
  tilt_deg:
    - {node: "nsu=urn:example:crane;s=Spreader.Trim", scale: 1}
    - {node: "nsu=urn:example:crane;s=Spreader.List", scale: 1}
  wind_mps: {node: "nsu=urn:example:crane;s=Wind.Speed", scale: 1}

operator:
  enable: {node: "nsu=urn:example:crane;s=Cabin.AutoHeld"}
  acknowledge: {node: "nsu=urn:example:crane;s=Cabin.Acknowledge"}
  emergency_stop: {node: "nsu=urn:example:crane;s=Safety.ChainClosed", invert: true}

cameras:
  spreader-a:
    source: rtsp://192.0.2.21/stream1
    user: viewer
    password_env: CAMERA_PASSWORD
    # Or the file that `cranelab calibrate lens` wrote, as in `lens: spreader-a.yaml`.
    lens: &lens {size_px: [640, 480], focal_px: [457, 457], centre_px: [319.5, 239.5], distortion: [-0.12, 0.02, 0, 0, 0]}
    latency_ms: 140
    position_m: [0, 0.27, 0.2]
    forward: [0, -0.26, -0.97]
    right: [1, 0, 0]
  spreader-b:
    source: rtsp://192.0.2.22/stream1
    user: viewer
    password_env: CAMERA_PASSWORD
    lens: *lens
    latency_ms: 140
    position_m: [0, -0.27, 0.2]
    forward: [0, 0.26, -0.97]
    right: [1, 0, 0]

crane:
  trolley_height_m: 21.5
  sheave_height_m: 1.3
  spreader_mass_kg: 12000
  sheave_spacing_m: [1, 5]
  trolley: {speed_mps: 1.17, accel_mps2: 0.3, lag_ms: 100}
  gantry: {speed_mps: 1.5, accel_mps2: 0.2, lag_ms: 150}
  skew: {speed_degps: 1, accel_degps2: 2, lag_ms: 100}
  hoist: {speed_mps: 0.93, laden_speed_mps: 0.47, accel_mps2: 0.3, lag_ms: 100}
