"""From a scenario's keys to the parts' own SI specifications."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np

from cranelab.core.camera import Lens, Mount, Role, SpreaderCamera
from cranelab.core.containers import SIZES
from cranelab.core.crane import (
    AXIS_NAMES,
    SHEAVE_HEIGHT_M,
    Axes,
    AxisSpec,
    CraneSpec,
    Landing,
    Splay,
)
from cranelab.core.job import Job, Leg, Move
from cranelab.core.job import legs as job_legs
from cranelab.core.protocols import Controller
from cranelab.core.seeds import stream
from cranelab.core.site_plan import Place, SitePlan, Stack
from cranelab.core.units import Vec2
from cranelab.scenarios.cameras import SpreaderCameras, ZoneCameras
from cranelab.scenarios.controller import law
from cranelab.scenarios.crane import Trolley
from cranelab.scenarios.faults import Fault
from cranelab.scenarios.schema import Scenario
from cranelab.scenarios.wind_file import read_wind
from cranelab.sim import fog, rain, spreader
from cranelab.sim.camera_faults import CameraFault
from cranelab.sim.drive import DriveNonidealities
from cranelab.sim.ideal import IdealErrors
from cranelab.sim.optics import SensorSpec
from cranelab.sim.plant_spec import PlantSpec
from cranelab.sim.ropes import Reeving
from cranelab.sim.scene import Scene
from cranelab.sim.shutter import Shutter, Timing
from cranelab.sim.traffic import draw_traffic
from cranelab.sim.truth import Pose
from cranelab.sim.wind import DragModel, MeasuredWind, Wind
from cranelab.sim.yard import Slot, Yard

_SIDE_SHIFT = AxisSpec(
    max_speed=0.15, max_accel=1.5, max_jerk=30.0, lag_s=0.02, encoder_step=1e-4, travel=(0.0, 0.0)
)


def yard(scenario: Scenario) -> Yard:
    keys, to = scenario.yard, scenario.destination
    bases = {"stack": Slot(0, 0, keys.tier), "cycle": Slot(to.row, to.bay, keys.tier)}
    return Yard(
        size=SIZES[keys.container],
        rows=keys.rows,
        bays=keys.bays,
        tier=keys.tier,
        neighbour_tiers=keys.neighbour_tiers or (keys.tier, keys.tier),
        row_gap_m=keys.row_gap_m,
        bay_gap_m=keys.bay_gap_m,
        offset_m=scenario.start.offset_m,
        skew_rad=math.radians(scenario.start.skew_deg),
        seed=scenario.seed,
        base=bases.get(scenario.task),
        askew_m=keys.askew_mm / 1000,
        askew_rad=math.radians(keys.askew_deg),
        tilt_m=keys.tilt_mm / 1000,
    )


def wind_from_deg(scenario: Scenario) -> float:
    given_deg = scenario.weather.wind_from_deg
    if given_deg is None:
        return stream(scenario.seed, "wind direction").uniform(0, 360)
    return given_deg


def wind(scenario: Scenario) -> Wind:
    weather, from_deg = scenario.weather, wind_from_deg(scenario)
    if weather.wind_file:
        record = read_wind(weather.wind_file)
        bearings_deg = record.get("from_deg", np.full_like(record["time_s"], from_deg))
        return MeasuredWind(record["time_s"], record["wind_mps"], np.radians(bearings_deg))
    return Wind(weather.wind_mps, math.radians(from_deg), weather.turbulence, scenario.seed)


def shortest_rope_m(scenario: Scenario) -> float:
    """The hoist's upper limit: 3 m of rope, or a little above the start if that is higher."""
    return min(3.0, scenario.crane.rope_length_m - 0.5)


def plant_spec(scenario: Scenario) -> PlantSpec:
    """As its keys have it, with no errors."""
    crane, block = scenario.crane, yard(scenario)
    splay, skew = _splay(scenario), crane.skew
    feet_m = block.top_m + scenario.start.height_m + block.size.height_m * block.starts_carried
    drop_m = splay.height_m(crane.rope_length_m) if splay else crane.rope_length_m
    trolley_height_m = feet_m + SHEAVE_HEIGHT_M + drop_m
    reach_m = max(10.0, block.rows / 2 * block.pitch_m[0] + 1)
    gross_kg, shift_m = block.size.tare_kg + scenario.yard.cargo_kg, crane.side_shift_mm / 1000
    x_m, y_m = (off_m * scenario.yard.cargo_kg / gross_kg for off_m in scenario.yard.cargo_offset_m)
    return PlantSpec(
        axes=Axes(
            trolley=_axis(crane.trolley, (-reach_m, reach_m)),
            gantry=_axis(crane.gantry, (-100.0, 100.0)),
            hoist=_axis(
                crane.hoist, (shortest_rope_m(scenario), trolley_height_m - SHEAVE_HEIGHT_M)
            ),
            skew=AxisSpec(
                max_speed=math.radians(skew.speed_degps),
                max_accel=math.radians(skew.accel_degps2),
                max_jerk=math.radians(skew.jerk_degps3),
                lag_s=skew.lag_ms / 1000,
                delay_s=skew.delay_ms / 1000,
                encoder_step=math.radians(skew.encoder_deg),
                travel=(-math.radians(skew.range_deg), math.radians(skew.range_deg)),
            ),
        ),
        reeving=Reeving(
            sheaves_m=(crane.sheave_spacing_m[0] / 2, crane.sheave_spacing_m[1] / 2),
            stiffness_n=crane.rope_stiffness_mn * 1e6,
            damping_s=crane.rope_damping_ms / 1000,
            upper_m=splay.upper_m if splay else None,
        ),
        trolley_height_m=trolley_height_m,
        spreader_mass_kg=crane.spreader_mass_kg,
        target_mass_kg=gross_kg,
        target_centre_m=(x_m, y_m),
        side_shift=replace(_SIDE_SHIFT, travel=(-shift_m, shift_m)) if shift_m else None,
        nonidealities=(
            DriveNonidealities(),
            DriveNonidealities(),
            DriveNonidealities(),
            DriveNonidealities(encoder_offset=-crane.rope_offset_m),
        ),
        sway_damping_ratio=crane.sway_damping_ratio,
        drag_model=DragModel(
            side_m2=crane.wind_area_m2[0],
            end_m2=crane.wind_area_m2[1],
            centre_offset_m=crane.wind_centre_m,
        ),
        step_s=1 / crane.physics_hz,
    )


def true_plant_spec(scenario: Scenario) -> PlantSpec:
    spec, error = plant_spec(scenario), partial(scenario.errors.of, seed=scenario.seed)
    longer_m, heavier = error("rope_length_m"), 1 + error("mass_percent") / 100
    arm_m = math.hypot(*yard(scenario).size.corner_hole_m((1, 1)))
    dead_band_mps, backlash_m = error("dead_band_mps"), error("backlash_mm") / 1000
    sideways = DriveNonidealities(dead_band=dead_band_mps, backlash=backlash_m)
    skew = DriveNonidealities(dead_band=dead_band_mps / arm_m, backlash=backlash_m / arm_m)
    offset_m = spec.nonidealities[3].encoder_offset - longer_m + error("height_mm") / 1000
    late = (replace(axis, delay_s=axis.delay_s + error("delay_ms") / 1000) for axis in spec.axes)
    axes = Axes(**dict(zip(AXIS_NAMES, late, strict=True)))
    return replace(
        spec,
        axes=replace(axes, hoist=_moved(axes.hoist, longer_m)),
        trolley_height_m=spec.trolley_height_m + longer_m,
        spreader_mass_kg=heavier * spec.spreader_mass_kg,
        target_mass_kg=heavier * spec.target_mass_kg,
        nonidealities=(
            sideways,
            sideways,
            skew,
            DriveNonidealities(dead_band=dead_band_mps, encoder_offset=offset_m),
        ),
    )


def start_pose(scenario: Scenario, spec: PlantSpec | None = None) -> Pose:
    x_rad, y_rad = map(math.radians, scenario.start.sway_deg)
    spec, block = spec or plant_spec(scenario), yard(scenario)
    load = block.size if block.starts_carried else None
    return spec.hanging_pose(start_rope_m(scenario, spec), (x_rad, y_rad), wind(scenario), load)


def start_rope_m(scenario: Scenario, spec: PlantSpec) -> float:
    """A longer pendulum hangs from a higher trolley."""
    return scenario.crane.rope_length_m + (
        spec.trolley_height_m - plant_spec(scenario).trolley_height_m
    )


def crane_spec(scenario: Scenario) -> CraneSpec:
    """What the autopilot is told: the crane's keys, and none of the errors."""
    plant, size = plant_spec(scenario), SIZES[scenario.yard.container]
    gyration_m, offset_m = spreader.gyration_radii_m(size)[2], scenario.crane.rope_offset_m
    axes = replace(plant.axes, hoist=_moved(plant.axes.hoist, -offset_m))
    if shift := plant.side_shift:  # the two together answer as quickly as the shift does
        trolley = replace(
            axes.trolley,
            lag_s=min(2 * shift.lag_s, axes.trolley.lag_s),
            max_jerk=max(shift.max_jerk / 3, axes.trolley.max_jerk),
        )
        axes = replace(axes, trolley=trolley)
    return CraneSpec(
        axes=axes,
        laden_hoist_speed_mps=min(scenario.crane.hoist.laden_speed_mps, plant.axes.hoist.max_speed),
        trolley_height_m=plant.trolley_height_m - offset_m,
        spreader_mass_kg=plant.spreader_mass_kg,
        wind_area_m2=max(plant.drag_model.side_m2, plant.drag_model.end_m2),
        rope_stiffness_n=plant.reeving.stiffness_n,
        skew_frequency_ratio=math.hypot(*plant.reeving.sheaves_m) / gyration_m,
        cameras=cameras(scenario),
        rope_offset_m=offset_m,
        splay=_splay(scenario),
    )


def site_plan(block: Yard) -> SitePlan:
    """Of the block as it is planned: square, and where the job says."""
    roofs_m = (block.roof_m(top) for top in block.stack_tops)
    stacks = (Stack(Place(x_m, y_m), block.size.half_extent_m, z_m) for x_m, y_m, z_m in roofs_m)
    return SitePlan(stacks=tuple(stacks), is_surveyed=True, gives_shelter=True)


def job(scenario: Scenario) -> Job:
    block, here = yard(scenario), Place(0.0, 0.0)
    move = Move(
        container=block.size,
        gross_kg=block.size.tare_kg + scenario.yard.cargo_kg,
        source=None if block.starts_carried else here,
        destination=Place(*block.roof_m(block.base)[:2]) if block.base else None,
    )
    return (move,)


def legs(scenario: Scenario) -> list[Leg]:
    return list(job_legs(job(scenario), site_plan(yard(scenario))))


def first_landing(scenario: Scenario) -> Landing:
    return legs(scenario)[0].landing


def controller(scenario: Scenario) -> Controller:
    return law(scenario.controller)


def visibility_m(scenario: Scenario) -> float:
    """Through both the fog and the rain."""
    fog_m = scenario.weather.visibility_m
    return fog_m / (
        1 + rain.extinction_per_m(scenario.weather.rain_mmph) / fog.extinction_per_m(fog_m)
    )


def scene(scenario: Scenario) -> Scene:
    plant = plant_spec(scenario)
    return Scene(
        yard=yard(scenario),
        sheaves_m=plant.reeving.sheaves_m,
        trolley_height_m=plant.trolley_height_m,
        light=scenario.weather.light,
        visibility_m=visibility_m(scenario),
        rain_mmph=scenario.weather.rain_mmph,
        wear=scenario.yard.wear,
        water_in_holes=scenario.yard.water_in_holes,
        debris_in_holes=scenario.yard.debris_in_holes,
        workers=len(scenario.workers),
        traffic=draw_traffic(yard(scenario), **dict(scenario.traffic)),
        seed=scenario.seed,
    )


def lens(scenario: Scenario) -> Lens:
    keys = scenario.cameras.spreader
    return Lens.centred(*keys.size_px, keys.fov_deg, keys.distortion)


def cameras(scenario: Scenario) -> tuple[SpreaderCamera, ...]:
    return spreader.cameras(
        SIZES[scenario.yard.container], lens(scenario), yard(scenario).outrigger_m
    )


def sensor_spec(scenario: Scenario, role: Role = Role.SPREADER) -> SensorSpec:
    keys = _camera_keys(scenario, role)
    return SensorSpec(
        max_exposure_s=min(keys.max_exposure_ms / 1000, 1 / keys.rate_hz),
        read_noise_e=keys.read_noise_e,
        drops=keys.lens_drops,
        dirt=keys.lens_dirt,
        glare=keys.glare,
        blur_px=keys.blur_px,
        jpeg_quality=keys.jpeg_quality,
    )


def inject(fault: Fault, by_camera: Mapping[str, Shutter], began_s: float) -> None:
    """Of a camera."""
    amount = 1.0 if fault.by_ms is None else fault.by_ms / 1000
    amount = amount if fault.by_deg is None else math.radians(fault.by_deg)
    for name, shutter in by_camera.items():
        if fault.affects(name):
            kind = cast(CameraFault, fault.kind)
            shutter.faults.inject(kind, began_s, began_s + (fault.for_s or math.inf), amount)


def true_mount(scenario: Scenario, believed: Mount) -> Mount:
    if isinstance(believed, SpreaderCamera):
        return scenario.errors.true_camera(believed, scenario.seed)
    return believed


def timing(scenario: Scenario, role: Role = Role.SPREADER) -> Timing:
    """Of a frame on its way through both the camera and the detector."""
    keys, perception = _camera_keys(scenario, role), scenario.perception
    detecting_ms = perception.people_latency_ms if role is Role.ZONE else perception.latency_ms
    return Timing(
        rate_hz=keys.rate_hz,
        latency_s=(keys.latency_ms + detecting_ms) / 1000,
        jitter_s=keys.jitter_ms / 1000,
    )


def ideal_errors(scenario: Scenario) -> IdealErrors:
    keys = scenario.perception.ideal
    return IdealErrors(
        noise_m=keys.noise_mm / 1000, noise_per_m=keys.noise_mm_per_m / 1000, dropout=keys.dropout
    )


def _camera_keys(scenario: Scenario, role: Role) -> SpreaderCameras:
    cameras = scenario.cameras
    return {Role.SPREADER: cameras.spreader, Role.ZONE: cameras.zone or ZoneCameras()}[role]


def _axis(keys: Trolley, travel_m: Vec2) -> AxisSpec:
    return AxisSpec(
        max_speed=keys.speed_mps,
        max_accel=keys.accel_mps2,
        max_jerk=keys.jerk_mps3,
        lag_s=keys.lag_ms / 1000,
        delay_s=keys.delay_ms / 1000,
        encoder_step=keys.encoder_mm / 1000,
        travel=travel_m,
    )


def _moved(axis: AxisSpec, by: float) -> AxisSpec:
    return replace(axis, travel=(axis.travel[0] + by, axis.travel[1] + by))


def _splay(scenario: Scenario) -> Splay | None:
    lower_m, upper_m = scenario.crane.sheave_spacing_m, scenario.crane.trolley_sheave_spacing_m
    if upper_m is None or upper_m == lower_m:
        return None
    return Splay(lower_m=(lower_m[0] / 2, lower_m[1] / 2), upper_m=(upper_m[0] / 2, upper_m[1] / 2))
