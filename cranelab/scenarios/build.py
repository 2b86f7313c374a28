"""From a scenario's keys to the parts' own SI specifications."""

import math
from collections.abc import Mapping

from cranelab.core.camera import Lens, SpreaderCamera
from cranelab.core.containers import SIZES
from cranelab.core.crane import SHEAVE_HEIGHT_M, Axes, AxisSpec, CraneSpec, Job
from cranelab.core.protocols import Controller
from cranelab.core.seeds import stream
from cranelab.core.units import Vec2
from cranelab.scenarios.cameras import SpreaderCameras, ZoneCameras
from cranelab.scenarios.controller import law
from cranelab.scenarios.crane import Trolley
from cranelab.scenarios.faults import Fault
from cranelab.scenarios.schema import Scenario
from cranelab.sim import fog, rain, spreader
from cranelab.sim.ideal import IdealErrors
from cranelab.sim.optics import SensorSpec
from cranelab.sim.plant_spec import PlantSpec
from cranelab.sim.ropes import Reeving
from cranelab.sim.scene import Scene
from cranelab.sim.shutter import Shutter, Timing
from cranelab.sim.traffic import draw_traffic
from cranelab.sim.truth import Pose
from cranelab.sim.wind import Sail, Wind
from cranelab.sim.yard import Yard


def yard(scenario: Scenario) -> Yard:
    keys = scenario.yard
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
    )


def wind(scenario: Scenario) -> Wind:
    weather = scenario.weather
    from_deg = weather.wind_from_deg
    if from_deg is None:
        from_deg = stream(scenario.seed, "wind direction").uniform(0, 360)
    return Wind(weather.wind_mps, math.radians(from_deg), weather.turbulence, scenario.seed)


def shortest_rope_m(scenario: Scenario) -> float:
    """The hoist's upper limit: 3 m of rope, or a little above the start if that is higher."""
    return min(3.0, scenario.crane.rope_length_m - 0.5)


def plant_spec(scenario: Scenario) -> PlantSpec:
    crane, block = scenario.crane, yard(scenario)
    trolley_height_m = block.top_m + scenario.start.height_m + SHEAVE_HEIGHT_M + crane.rope_length_m
    skew = crane.skew
    return PlantSpec(
        axes=Axes(
            trolley=_axis(crane.trolley, (-10.0, 10.0)),
            gantry=_axis(crane.gantry, (-100.0, 100.0)),
            hoist=_axis(
                crane.hoist, (shortest_rope_m(scenario), trolley_height_m - SHEAVE_HEIGHT_M)
            ),
            skew=AxisSpec(
                max_speed=math.radians(skew.speed_degps),
                max_accel=math.radians(skew.accel_degps2),
                max_jerk=math.radians(skew.jerk_degps3),
                lag_s=skew.lag_ms / 1000,
                encoder_step=math.radians(skew.encoder_deg),
                travel=(-math.radians(skew.range_deg), math.radians(skew.range_deg)),
            ),
        ),
        reeving=Reeving(
            sheaves_m=(crane.sheave_spacing_m[0] / 2, crane.sheave_spacing_m[1] / 2),
            stiffness_n=crane.rope_stiffness_mn * 1e6,
            damping_s=crane.rope_damping_ms / 1000,
        ),
        trolley_height_m=trolley_height_m,
        spreader_mass_kg=crane.spreader_mass_kg,
        target_mass_kg=block.size.tare_kg + scenario.yard.cargo_kg,
        sway_damping_ratio=crane.sway_damping_ratio,
        sail=Sail(
            side_m2=crane.wind_area_m2[0],
            end_m2=crane.wind_area_m2[1],
            centre_offset_m=crane.wind_centre_m,
        ),
        step_s=1 / crane.physics_hz,
    )


def start_pose(scenario: Scenario) -> Pose:
    x_rad, y_rad = map(math.radians, scenario.start.sway_deg)
    rope_m = scenario.crane.rope_length_m
    return plant_spec(scenario).hanging_pose(rope_m, (x_rad, y_rad), wind(scenario))


def crane_spec(scenario: Scenario) -> CraneSpec:
    """What the autopilot is told. It is told the crane's true values."""
    plant, size = plant_spec(scenario), SIZES[scenario.yard.container]
    gyration_m = spreader.gyration_radii_m(size)[2]
    return CraneSpec(
        axes=plant.axes,
        laden_hoist_speed_mps=min(scenario.crane.hoist.laden_speed_mps, plant.axes.hoist.max_speed),
        trolley_height_m=plant.trolley_height_m,
        spreader_mass_kg=plant.spreader_mass_kg,
        wind_area_m2=max(plant.sail.side_m2, plant.sail.end_m2),
        rope_stiffness_n=plant.reeving.stiffness_n,
        skew_frequency_ratio=math.hypot(*plant.reeving.sheaves_m) / gyration_m,
        cameras=cameras(scenario),
    )


def job(scenario: Scenario) -> Job:
    block = yard(scenario)
    hemmed_in = any(abs(top.row) == 1 and top.tier >= block.tier for top in block.stack_tops)
    return Job(
        container=block.size,
        slot_m=(0.0, 0.0),
        top_m=block.top_m,
        neighbours_top_m=block.neighbours_top_m,
        gross_kg=block.size.tare_kg + scenario.yard.cargo_kg,
        clearance_m=block.row_gap_m if hemmed_in else math.inf,
    )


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
    return spreader.cameras(SIZES[scenario.yard.container], lens(scenario))


def sensor_spec(scenario: Scenario, camera: str = "spreader") -> SensorSpec:
    keys = _camera_keys(scenario, camera)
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
    for name, shutter in by_camera.items():
        if fault.camera in (name.partition("-")[0], name):
            shutter.inject(fault.kind, began_s, began_s + (fault.for_s or math.inf))


def timing(scenario: Scenario, camera: str = "spreader") -> Timing:
    """Of a frame on its way through both the camera and the detector."""
    keys, perception = _camera_keys(scenario, camera), scenario.perception
    detecting_ms = (
        perception.people_latency_ms if camera.startswith("zone") else perception.latency_ms
    )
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


def _camera_keys(scenario: Scenario, camera: str) -> SpreaderCameras:
    zone = scenario.cameras.zone or ZoneCameras()
    return zone if camera.startswith("zone") else scenario.cameras.spreader


def _axis(keys: Trolley, travel_m: Vec2) -> AxisSpec:
    return AxisSpec(
        max_speed=keys.speed_mps,
        max_accel=keys.accel_mps2,
        max_jerk=keys.jerk_mps3,
        lag_s=keys.lag_ms / 1000,
        encoder_step=keys.encoder_mm / 1000,
        travel=travel_m,
    )
