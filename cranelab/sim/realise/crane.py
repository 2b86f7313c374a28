"""A scenario's true crane: the nominal one, with what only the plant models, and its errors."""

import math
from dataclasses import replace
from functools import partial

from cranelab.core.axes import Axes
from cranelab.core.containers import SIZES
from cranelab.scenarios import nominal_crane
from cranelab.scenarios.layout import job_of
from cranelab.scenarios.schema import Scenario
from cranelab.scenarios.start import start_pose
from cranelab.sim.drive import DriveNonidealities
from cranelab.sim.plant import Plant
from cranelab.sim.plant_spec import PlantSpec
from cranelab.sim.realise.weather import true_wind
from cranelab.sim.realise.yard import true_yard
from cranelab.sim.ropes import Reeving


def new_plant(scenario: Scenario) -> Plant:
    spec = true_plant_spec(scenario)
    # A longer pendulum hangs from a higher trolley.
    longer_m = spec.trolley_height_m - nominal_crane.trolley_height_m(scenario)
    return Plant(
        spec,
        true_yard(scenario),
        true_wind(scenario),
        rope_length_m=scenario.crane.rope_length_m + longer_m,
        start=start_pose(scenario, longer_m=longer_m, mass_ratio=_mass_ratio(scenario)),
    )


def plant_spec(scenario: Scenario) -> PlantSpec:
    """With no errors."""
    crane, (move,), splay = scenario.crane, job_of(scenario), nominal_crane.splay_of(scenario)
    cargo_kg = scenario.yard.cargo_kg
    x_m, y_m = (off_m * cargo_kg / move.gross_kg for off_m in scenario.yard.cargo_offset_m)
    return PlantSpec(
        axes=nominal_crane.drive_axes(scenario),
        reeving=Reeving(
            sheaves_m=nominal_crane.sheaves_m(scenario),
            stiffness_n=crane.rope_stiffness_mn * 1e6,
            damping_s=crane.rope_damping_ms / 1000,
            upper_m=splay.upper_m if splay else None,
        ),
        trolley_height_m=nominal_crane.trolley_height_m(scenario),
        spreader_mass_kg=crane.spreader_mass_kg,
        target_mass_kg=move.gross_kg,
        target_centre_m=(x_m, y_m),
        nonidealities={"hoist": DriveNonidealities(encoder_offset=-crane.rope_offset_m)},
        sway_damping_ratio=crane.sway_damping_ratio,
        drag_model=nominal_crane.drag_model(scenario),
        step_s=1 / crane.physics_hz,
    )


def true_plant_spec(scenario: Scenario) -> PlantSpec:
    spec, error = plant_spec(scenario), partial(scenario.errors.of, seed=scenario.seed)
    longer_m, mass_ratio = error("rope_length_m"), _mass_ratio(scenario)
    arm_m = math.hypot(*SIZES[scenario.yard.container].corner_hole_m((1, 1)))
    dead_band_mps, backlash_m = error("dead_band_mps"), error("backlash_mm") / 1000
    sideways = DriveNonidealities(dead_band=dead_band_mps, backlash=backlash_m)
    skew = DriveNonidealities(dead_band=dead_band_mps / arm_m, backlash=backlash_m / arm_m)
    offset_m = spec.nonidealities["hoist"].encoder_offset - longer_m + error("height_mm") / 1000
    late_s = error("delay_ms") / 1000
    axes = Axes(
        **{name: replace(it, delay_s=it.delay_s + late_s) for name, it in spec.axes.items()}
    )
    return replace(
        spec,
        axes=axes.replaced(hoist=nominal_crane.with_travel_moved(axes.hoist, longer_m)),
        trolley_height_m=spec.trolley_height_m + longer_m,
        spreader_mass_kg=mass_ratio * spec.spreader_mass_kg,
        target_mass_kg=mass_ratio * spec.target_mass_kg,
        nonidealities={
            "trolley": sideways,
            "gantry": sideways,
            "skew": skew,
            "hoist": DriveNonidealities(dead_band=dead_band_mps, encoder_offset=offset_m),
        },
    )


def _mass_ratio(scenario: Scenario) -> float:
    """True over stated."""
    return 1 + float(scenario.errors.of("mass_percent", scenario.seed)) / 100
