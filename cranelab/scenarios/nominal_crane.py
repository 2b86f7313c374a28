"""The crane as a scenario's keys have it, in SI units and with none of its errors."""

import math
from dataclasses import replace

from cranelab.core.axes import Axes, AxisSpec
from cranelab.core.camera import Lens, SpreaderCamera
from cranelab.core.containers import SIZES
from cranelab.core.crane import SHEAVE_HEIGHT_M, CraneSpec, Splay
from cranelab.core.drag import DragModel
from cranelab.core.spreader import gyration_radii_m, usual_cameras
from cranelab.core.units import Vec2
from cranelab.scenarios.crane import Trolley
from cranelab.scenarios.layout import stated_block
from cranelab.scenarios.schema import Scenario

_SIDE_SHIFT = AxisSpec(
    max_speed=0.15, max_accel=1.5, max_jerk=30.0, lag_s=0.02, encoder_step=1e-4, travel=(0.0, 0.0)
)


def crane_spec(scenario: Scenario) -> CraneSpec:
    """What the autopilot is told: the crane's keys, and none of the errors."""
    crane, drives, size = scenario.crane, drive_axes(scenario), SIZES[scenario.yard.container]
    gyration_m, offset_m = gyration_radii_m(size)[2], crane.rope_offset_m
    return CraneSpec(
        axes=drives.replaced(hoist=with_travel_moved(drives.hoist, -offset_m)),
        laden_hoist_speed_mps=min(crane.hoist.laden_speed_mps, drives.hoist.max_speed),
        trolley_height_m=trolley_height_m(scenario) - offset_m,
        spreader_mass_kg=crane.spreader_mass_kg,
        wind_area_m2=max(crane.wind_area_m2),
        rope_stiffness_n=crane.rope_stiffness_mn * 1e6,
        skew_frequency_ratio=math.hypot(*sheaves_m(scenario)) / gyration_m,
        cameras=spreader_cameras(scenario),
        rope_offset_m=offset_m,
        splay=splay_of(scenario),
    )


def drive_axes(scenario: Scenario) -> Axes:
    """The drives that it has, with the hoist's travel in true rope length."""
    crane, block, skew = scenario.crane, stated_block(scenario), scenario.crane.skew
    reach_m = max(10.0, block.rows / 2 * block.pitch_m[0] + 1)
    ropes_m = (shortest_rope_m(scenario), trolley_height_m(scenario) - SHEAVE_HEIGHT_M)
    specs = {
        "trolley": _axis(crane.trolley, (-reach_m, reach_m)),
        "gantry": _axis(crane.gantry, (-100.0, 100.0)),
        "hoist": _axis(crane.hoist, ropes_m),
    }
    if skew.fitted:
        specs["skew"] = AxisSpec(
            max_speed=math.radians(skew.speed_degps),
            max_accel=math.radians(skew.accel_degps2),
            max_jerk=math.radians(skew.jerk_degps3),
            lag_s=skew.lag_ms / 1000,
            delay_s=skew.delay_ms / 1000,
            encoder_step=math.radians(skew.encoder_deg),
            travel=(-math.radians(skew.range_deg), math.radians(skew.range_deg)),
        )
    if shift_m := crane.side_shift_mm / 1000:
        specs["side_shift"] = replace(_SIDE_SHIFT, travel=(-shift_m, shift_m))
    return Axes(**specs)


def trolley_height_m(scenario: Scenario) -> float:
    """Of the upper sheaves, from which the start's rope hangs the spreader at its height."""
    block, splay, rope_m = stated_block(scenario), splay_of(scenario), scenario.crane.rope_length_m
    feet_m = block.top_m + scenario.start.height_m + block.size.height_m * block.starts_carried
    return feet_m + SHEAVE_HEIGHT_M + (splay.height_m(rope_m) if splay else rope_m)


def sheaves_m(scenario: Scenario) -> Vec2:
    """Half the spacing of the spreader's sheaves, in x and y."""
    x_m, y_m = scenario.crane.sheave_spacing_m
    return x_m / 2, y_m / 2


def drag_model(scenario: Scenario) -> DragModel:
    """Of the bare spreader."""
    crane = scenario.crane
    return DragModel(
        side_m2=crane.wind_area_m2[0],
        end_m2=crane.wind_area_m2[1],
        centre_offset_m=crane.wind_centre_m,
    )


def shortest_rope_m(scenario: Scenario) -> float:
    """The hoist's upper limit: 3 m of rope, or a little above the start if that is higher."""
    return min(3.0, scenario.crane.rope_length_m - 0.5)


def splay_of(scenario: Scenario) -> Splay | None:
    lower_m, upper_m = scenario.crane.sheave_spacing_m, scenario.crane.trolley_sheave_spacing_m
    if upper_m is None or upper_m == lower_m:
        return None
    return Splay(lower_m=(lower_m[0] / 2, lower_m[1] / 2), upper_m=(upper_m[0] / 2, upper_m[1] / 2))


def spreader_lens(scenario: Scenario) -> Lens:
    config = scenario.cameras.spreader
    return Lens.centred(*config.size_px, config.fov_deg, config.distortion)


def spreader_cameras(scenario: Scenario) -> tuple[SpreaderCamera, ...]:
    return usual_cameras(
        SIZES[scenario.yard.container], spreader_lens(scenario), stated_block(scenario).outrigger_m
    )


def with_travel_moved(axis: AxisSpec, by: float) -> AxisSpec:
    return replace(axis, travel=(axis.travel[0] + by, axis.travel[1] + by))


def _axis(config: Trolley, travel_m: Vec2) -> AxisSpec:
    return AxisSpec(
        max_speed=config.speed_mps,
        max_accel=config.accel_mps2,
        max_jerk=config.jerk_mps3,
        lag_s=config.lag_ms / 1000,
        delay_s=config.delay_ms / 1000,
        encoder_step=config.encoder_mm / 1000,
        travel=travel_m,
    )
