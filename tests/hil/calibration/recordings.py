"""Recordings of the simulated crane under a scripted driver, on a rig file that is wrong."""

import math
from contextlib import ExitStack
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from cranelab.core.camera import mounting
from cranelab.core.signals import Command, Health, Hole, Observation, Phase, Status, Tick
from cranelab.core.units import TICK_S
from cranelab.perception.holes.plane_projection import PlaneProjection
from cranelab.results.footage import record_frame
from cranelab.results.recording import Recorder
from cranelab.runtime.assembly import autopilot_for
from cranelab.runtime.sensors import PixelSensors
from cranelab.scenarios import load_scenario
from cranelab.scenarios.layout import first_landing
from cranelab.scenarios.mission import Mission
from cranelab.scenarios.nominal import nominal_config
from cranelab.scenarios.nominal_crane import spreader_cameras
from cranelab.scenarios.rig_loading import load_rig
from cranelab.sim.camera import CameraFeed, SimCamera
from cranelab.sim.realise.cameras import new_shutters, sensor_spec
from cranelab.sim.realise.crane import new_plant, plant_spec
from cranelab.sim.realise.yard import scene_with_masts, true_yard
from cranelab.sim.render.renderer import Renderer
from cranelab.sim.rig import SimRig

TRUE_LATENCY_MS = 200
TRUE_ZEROS = {"trolley": 2.0, "gantry": -30.0, "skew": 1.0, "hoist": 0.5}
SIGNS = {"trolley": 1, "gantry": -1, "skew": -1, "hoist": 1}
SLOT_M = (7.0, 40.0)

_RIG = """\
# Crane 7
links:
  plc: {{protocol: modbus-tcp, host: 127.0.0.1, port: 5020, unit: 1, address_base: 0, word_order: high-first}}
spreader: sim
operator: sim
crane:
  trolley_height_m: {height_m}  # surveyed
  sheave_height_m: 1.3
  spreader_mass_kg: 12000
  sheave_spacing_m: [1, 5]
  trolley: {{speed_mps: 1.17, accel_mps2: 0.3, lag_ms: 100}}
  gantry: {{speed_mps: 1.5, accel_mps2: 0.2, lag_ms: 150}}
  skew: {{speed_degps: 1, accel_degps2: 2, lag_ms: 100}}
  hoist: {{speed_mps: 0.93, laden_speed_mps: 0.47, accel_mps2: 0.3, lag_ms: 100}}
axes:
"""  # noqa: E501
_AXIS = """\
  {name}:
    profile: manual
    sign: {sign}
    zero_{unit}: {zero}  # by tape
    travel_{unit}: {travel}
    position_{unit}: {{input: {at}, type: int32, scale: 0.001}}
    speed_{unit}ps: {{input: 2{at}, type: int16, scale: 0.001}}
"""
_CAMERA = """\
  {name}:
    source: {name}.mp4
    lens: {{size_px: [640, 480], focal_px: {focal}, centre_px: {centre}, distortion: {bend}}}
    latency_ms: {latency_ms}
    position_m: {position}
    forward: {forward}
    right: {right}
"""


@dataclass(frozen=True)
class Wrong:
    """What the rig file has, less the truth."""

    zeros: tuple = (0.0, 0.0, 0.0, 0.0)  # m, m, degrees, m
    move_m: tuple = (0.0, 0.0, 0.0)
    turn_deg: tuple = (0.0, 0.0, 0.0)
    latency_ms: float = 0.0


ROUGH = Wrong(zeros=(0.12, -0.3, 0.8, 0.1), move_m=(0.02, -0.015, 0.02), turn_deg=(2, -2.5, 1))


def lift(time_s):
    return Command(until_s=math.inf, payout_mps=-0.1 * (0.5 < time_s < 21))


def jog(time_s):
    return Command(until_s=math.inf, x_mps=0.15 * (4 < time_s < 5.5))


def scenario_at(height_m, *overrides, seed=1):
    keys = [f"start={{height_m: {height_m}}}", "errors=none", *overrides]  # it plants its own
    return load_scenario("pick", keys, seed=seed)


def rig_text(scenario, wrong):
    text = _RIG.format(height_m=plant_spec(scenario).trolley_height_m)
    for index, (name, zero) in enumerate(TRUE_ZEROS.items()):
        text += _AXIS.format(
            name=name,
            sign=SIGNS[name],
            unit="deg" if name == "skew" else "m",
            zero=zero + wrong.zeros[index],
            travel={"skew": [-5, 5], "hoist": [3, 30]}.get(name, [-100, 100]),
            at=2 * index,
        )
    text += "cameras:\n"
    for camera in spreader_cameras(scenario):
        twistlock_m = (*first_landing(scenario).container.corner_hole_m(camera.corner), 0)
        turn = Rotation.from_rotvec(wrong.turn_deg, degrees=True).as_matrix() @ camera.rotation
        text += _CAMERA.format(
            name=camera.name,
            focal=list(camera.lens.focal_px),
            centre=list(camera.lens.centre_px),
            bend=list(camera.lens.distortion),
            latency_ms=TRUE_LATENCY_MS + wrong.latency_ms,
            position=(np.subtract(camera.position_m, twistlock_m) + wrong.move_m).round(6).tolist(),
            forward=turn[:, 2].round(6).tolist(),
            right=turn[:, 0].round(6).tolist(),
        )
    return text


def record(folder, scenario, wrong, driver, for_s, *, land=False, rendered=False, job_from="plc"):
    """Writes rig.yaml and run.mcap. Without a `driver`, the autopilot runs on true readings."""
    (folder / "rig.yaml").write_text(rig_text(scenario, wrong))
    mission = Mission(rig=load_rig(folder / "rig.yaml"), job_from=job_from, slot_m=SLOT_M)
    nominal, autopilot = nominal_config(scenario, mission), autopilot_for(scenario)
    rig = SimRig(new_plant(scenario), TICK_S, scenario.seed)
    with ExitStack() as resources:
        resources.callback(rig.close)
        recorder = resources.enter_context(Recorder(folder / "run.mcap", scenario, mission))
        if land:
            _land(rig)
        late_s, start_s = -wrong.latency_ms / 1000, rig.now_s
        sensor = _Pinholes(scenario, nominal, rig, late_s)
        if rendered:
            sensor = _filmed(scenario, nominal, rig, late_s, recorder, resources)
        steering = None if driver else _Pinholes(scenario, nominal_config(scenario), rig, 0.0)
        while rig.now_s < start_s + for_s:
            reading = _misread(rig.read(), wrong)
            if driver:
                command = driver(rig.now_s - start_s)
            else:
                views = tuple(steering.poll(rig.now_s, rig.read()))
                command, _ = autopilot.step(rig.now_s, rig.read(), views)
            tick = Tick(
                now_s=rig.now_s,
                telemetry=reading,
                observations=tuple(sensor.poll(rig.now_s, reading)),
                command=command,
                status=Status(phase=Phase.SEARCH),
            )
            recorder.record(tick, None)
            rig.write(command)
            rig.advance()
    return folder / "run.mcap"


def hole_errors_m(scenario, rig, heights_m=(0.3, 1.0, 2.0)):
    """How far from its twistlock each camera of `rig` would put a hole that is right under it."""
    believed = nominal_config(scenario, Mission(rig=rig)).crane.cameras
    sunk_m = SIGNS["hoist"] * (rig.axes.hoist.zero - TRUE_ZEROS["hoist"])
    errors_m = []
    for true, camera in zip(spreader_cameras(scenario), believed, strict=True):
        hole_m = np.array([first_landing(scenario).container.corner_hole_m(true.corner)])
        for height_m in heights_m:
            pixels = PlaneProjection(true, height_m, (0, 0)).to_pixels(hole_m)
            seen_m = PlaneProjection(camera, height_m + sunk_m, (0, 0)).to_metres(pixels)
            errors_m.append(float(np.linalg.norm(seen_m - hole_m)))
    return errors_m


def _land(rig):
    slack_ticks = 0
    while slack_ticks < 60:
        slack_ticks += all(rig.read().landed_pins)
        rig.write(Command(until_s=math.inf, payout_mps=0.1 * (slack_ticks < 15)))
        rig.advance()
        assert rig.now_s < 15, "it did not land"


def _misread(reading, wrong):
    x_m, y_m, skew_deg, rope_m = -np.multiply(wrong.zeros, list(SIGNS.values()))
    position = np.add(reading.position, (x_m, y_m, math.radians(skew_deg)))
    rope_m = float(reading.rope_length_m + rope_m)
    return replace(reading, position=tuple(position.tolist()), rope_length_m=rope_m)


class _Pinholes:
    """The true cameras' pixels, 0.2 px off, put into metres by what the rig file says."""

    def __init__(self, scenario, nominal, rig, late_s):
        yard = true_yard(scenario)
        level = [top for top in yard.stack_tops if top.tier == yard.tier]
        self._holes_m = np.reshape(yard.holes_m(level), (-1, 3))
        self._cameras = list(zip(spreader_cameras(scenario), nominal.crane.cameras, strict=True))
        self._nominal, self._rig, self._late_s = nominal, rig, late_s
        self._rng, self._readings = np.random.default_rng(scenario.seed), []

    def poll(self, now_s, reading):
        self._readings = [*self._readings[-40:], reading]
        if round(now_s / TICK_S) % 3 or len(self._readings) < 30:
            return []
        taken_s = now_s - TRUE_LATENCY_MS / 1000 - 0.007
        return [self._view(*pair, taken_s) for pair in self._cameras]

    def _view(self, true, believed, taken_s):
        to_world = self._rig.truth_at(taken_s).spreader.matrix @ mounting(true)
        pixels = true.lens.project((self._holes_m - to_world[:3, 3]) @ to_world[:3, :3])
        pixels = pixels[((pixels > 20) & (pixels < (620, 460))).all(axis=1)]
        stamp_s, holes = taken_s + self._late_s, []
        then = min(self._readings, key=lambda one: abs(one.measured_s - stamp_s))
        rope_m = then.rope_length_m + then.payout_mps * (stamp_s - then.measured_s)
        height_m = (
            self._nominal.crane.feet_height_m(rope_m, then.rope_load_n)
            - self._nominal.first_landing.top_m
        )
        if len(pixels) and height_m > 0:
            roof = PlaneProjection(believed, height_m, then.tilt_rad)
            holes = [
                Hole(position_m=tuple(at_m), covariance_m2=((4e-6, 0), (0, 4e-6)), box_px=(0,) * 4)
                for at_m in roof.to_metres(pixels + self._rng.normal(0, 0.2, pixels.shape)).tolist()
            ]
        return Observation(camera=true.name, captured_s=stamp_s, health=Health.OK, holes=(*holes,))


class _Stamped:
    def __init__(self, name, feed, late_s, recorder):
        self._name, self._feed, self._late_s, self._recorder = name, feed, late_s, recorder
        self._frame = None

    def latest(self, now_s):
        new = self._feed.latest(now_s)
        if new and (self._frame is None or new.image is not self._frame.image):
            self._frame = replace(new, captured_s=new.captured_s + self._late_s)
            record_frame(self._recorder, self._name, self._frame, lossless=False)
        return self._frame


def _filmed(scenario, nominal, rig, late_s, recorder, resources):
    renderer = resources.enter_context(Renderer(scene_with_masts(scenario), "mesa"))
    shutters, cameras = new_shutters(scenario), {}
    for true in spreader_cameras(scenario):
        camera = SimCamera(true, sensor_spec(scenario), renderer, scenario.seed)
        feed = CameraFeed(camera, shutters[true.name], rig.truth_at)
        cameras[true.name] = _Stamped(true.name, feed, late_s, recorder)
    return PixelSensors(scenario, nominal, lambda mount: cameras[mount.name]).for_holes()
