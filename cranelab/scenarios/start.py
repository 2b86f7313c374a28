"""Where the spreader hangs when a simulated run begins."""

import math

from cranelab.core.crane import SHEAVE_HEIGHT_M, Splay
from cranelab.core.pose import Pose
from cranelab.core.seeds import stream
from cranelab.core.units import GRAVITY_MPS2, Vec2
from cranelab.scenarios.layout import job_of
from cranelab.scenarios.nominal_crane import drag_model, sheaves_m, splay_of, trolley_height_m
from cranelab.scenarios.schema import Scenario
from cranelab.scenarios.wind_file import read_wind


def start_pose(scenario: Scenario, *, longer_m: float = 0.0, mass_ratio: float = 1.0) -> Pose:
    """`start.sway_deg` away from where the mean wind would hold it.

    The simulator's errors may make the pendulum `longer_m`, from a higher trolley, and heavier.
    """
    (move,), drag = job_of(scenario), drag_model(scenario)
    mass_kg = mass_ratio * scenario.crane.spreader_mass_kg
    if move.source is None:
        mass_kg, drag = mass_kg + mass_ratio * move.gross_kg, drag.with_load(move.container)
    weight_n, wind_n = mass_kg * GRAVITY_MPS2, drag.load(_first_wind_mps(scenario), 0.0)
    lower_m = sheaves_m(scenario)
    splay = splay_of(scenario) or Splay(lower_m=lower_m, upper_m=lower_m)
    x_slope, y_slope = (
        math.tan(math.radians(sway_deg) + math.atan(force_n / weight_n))
        for sway_deg, force_n in zip(scenario.start.sway_deg, wind_n[:2], strict=True)
    )
    rope_m = scenario.crane.rope_length_m + longer_m
    drop_m = splay.height_m(rope_m) / math.hypot(x_slope, y_slope, 1)
    height_m = trolley_height_m(scenario) + longer_m - drop_m
    # Splayed ropes tilt it as it swings: the side that leads goes down.
    x_tilt, y_tilt = (
        upper / lower - 1 for upper, lower in zip(splay.upper_m, lower_m, strict=True)
    )
    half_turn = (-y_tilt * y_slope / 2, x_tilt * x_slope / 2, 0.0, 1.0)
    norm = math.hypot(*half_turn)
    qx, qy, qz, qw = (part / norm + 0.0 for part in half_turn)
    sheaves = Pose((x_slope * drop_m, y_slope * drop_m, height_m), (qx, qy, qz, qw))
    return Pose(sheaves.point_m(0.0, 0.0, -SHEAVE_HEIGHT_M), sheaves.quaternion)


def wind_from_deg(scenario: Scenario) -> float:
    given_deg = scenario.weather.wind_from_deg
    if given_deg is None:
        return stream(scenario.seed, "wind direction").uniform(0, 360)
    return given_deg


def _first_wind_mps(scenario: Scenario) -> Vec2:
    """The mean, or a wind file's first row."""
    weather, from_deg = scenario.weather, wind_from_deg(scenario)
    speed_mps = weather.wind_mps
    if weather.wind_file:
        record = read_wind(weather.wind_file)
        speed_mps, from_deg = float(record["wind_mps"][0]), record.get("from_deg", [from_deg])[0]
    from_rad = math.radians(from_deg)
    return -speed_mps * math.sin(from_rad), -speed_mps * math.cos(from_rad)
