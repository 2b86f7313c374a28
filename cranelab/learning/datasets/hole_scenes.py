"""Random conditions and viewpoints for data sets of lock holes."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.spatial.transform import Rotation

from cranelab.core.camera import SpreaderCamera, as_rows, looking_at
from cranelab.core.containers import SIZES
from cranelab.core.pose import Pose
from cranelab.core.seeds import stream
from cranelab.core.units import Floats
from cranelab.learning.datasets.conditions import (
    drawn_scenario,
    log_uniform,
    present,
    random_truth,
    sometimes,
)
from cranelab.scenarios import Scenario
from cranelab.sim.scene import Scene
from cranelab.sim.truth import Truth

_PARKED_M = 14.0  # above the target: the spreader, when the camera is not on it


def random_conditions(seed: int, part: str, overrides: Sequence[str] = ()) -> Scenario:
    """Each seed and part gives its own scene. `overrides` pin keys, as on the command line."""
    rng = stream(seed, part)
    maybe = partial(sometimes, rng)

    tier, raining = int(rng.integers(1, 4)), rng.random() < 0.2
    sections = {
        "start": {"height_m": 20},
        "yard": {
            "container": str(rng.choice(list(SIZES))),
            "rows": int(rng.choice((1, 3, 5), p=(0.15, 0.6, 0.25))),
            "tier": tier,
            "neighbour_tiers": maybe(0.2, (tier + rng.integers(-1, 2, 2)).tolist(), None),
            "row_gap_m": rng.uniform(0.3, 0.6),
            "bay_gap_m": rng.uniform(0.3, 0.6),
            "wear": maybe(0.3, rng.uniform(0.6, 1), None),
            "water_in_holes": maybe(0.8 if raining else 0.1, 0.6),
            "debris_in_holes": maybe(0.25, 0.5),
        },
        "weather": {
            "light": str(rng.choice(("day", "dusk", "night"), p=(0.62, 0.13, 0.25))),
            "visibility_m": maybe(0.25, log_uniform(rng, 8, 100), 10_000),
            "rain_mmph": raining * log_uniform(rng, 4, 60),
        },
        "cameras.spreader": {
            "fov_deg": rng.uniform(50, 78),
            "distortion": [rng.uniform(-0.14, 0), 0.025],
            "lens_drops": maybe(0.7 if raining else 0.03, int(rng.integers(1, 12))),
            "lens_dirt": maybe(0.15, rng.uniform(0.2, 0.7)),
            "glare": maybe(0.15, rng.uniform(0.2, 1)),
            "blur_px": maybe(0.2, rng.uniform(0.5, 1.6)),
            "jpeg_quality": maybe(0.25, int(rng.integers(25, 80)), None),
        },
    }
    return drawn_scenario(sections, overrides, rng)


def tags(scenario: Scenario) -> list[str]:
    camera, yard = scenario.cameras.spreader, scenario.yard
    return present(
        scenario.weather,
        camera,
        water=yard.water_in_holes,
        debris=yard.debris_in_holes,
        drops=camera.lens_drops,
    )


def from_spreader(
    scene: Scene, mount: SpreaderCamera, rng: np.random.Generator
) -> tuple[SpreaderCamera, Truth]:
    """Swinging 0.2 to 4.5 m up, with the camera a few degrees off its usual aim."""
    knocked = np.array(mount.rotation) @ Rotation.from_rotvec(rng.normal(0, 0.07, 3)).as_matrix()
    return replace(mount, rotation=as_rows(knocked)), random_truth(
        scene, log_uniform(rng, 0.2, 4.5), rng
    )


def oblique(
    scene: Scene, mount: SpreaderCamera, rng: np.random.Generator
) -> tuple[SpreaderCamera, Truth]:
    """As from a gate or a crane's leg: at a corner of the open end, from 15° to 70° above."""
    yard = scene.yard
    corner_m = (*yard.size.corner_hole_m((int(rng.choice((-1, 1))), 1)), yard.top_m)
    bearing_rad = float(np.clip(rng.normal(0, 0.55), -1.5, 1.5))
    range_m = log_uniform(rng, 0.5, 2.6)
    aim_m = corner_m + rng.normal(0, 0.2 * range_m, 3) - (0, 0, 0.1 * range_m)
    eye_m = corner_m + range_m * _toward(bearing_rad, math.radians(log_uniform(rng, 15, 70)))
    eye_m[1] = max(eye_m[1], yard.size.half_extent_m[1] + 0.1)  # never inside a higher stack
    return _looking(scene, mount, eye_m, aim_m, rng)


def without_holes(
    scene: Scene, mount: SpreaderCamera, rng: np.random.Generator
) -> tuple[SpreaderCamera, Truth]:
    """At the middle of a roof, or up at a casting's side and end apertures."""
    yard = scene.yard
    if rng.random() < 0.3:
        aim_m = np.array((rng.uniform(-1.5, 1.5), rng.uniform(-1, 1), yard.top_m))
        return _looking(
            scene,
            mount,
            aim_m + rng.uniform(0.5, 1.5) * _toward(rng.uniform(0, 6.3), 1.4),
            aim_m,
            rng,
        )
    side = int(rng.choice((-1, 1)))
    x_m, y_m = yard.size.corner_hole_m((side, 1))
    corner_m = np.array((x_m + side * (yard.rows // 2) * yard.pitch_m[0], y_m, yard.size.height_m))
    eye_m = corner_m + log_uniform(rng, 0.6, 3) * _toward(
        side * rng.uniform(0, 1.8), -rng.uniform(0.05, 0.5)
    )
    return _looking(scene, mount, eye_m, corner_m + rng.normal(0, 0.2, 3), rng)


def _toward(bearing_rad: float, elevation_rad: float) -> Floats:
    level = math.cos(elevation_rad)
    return np.array(
        (level * math.sin(bearing_rad), level * math.cos(bearing_rad), math.sin(elevation_rad))
    )


def _looking(
    scene: Scene,
    mount: SpreaderCamera,
    eye_m: Floats,
    aim_m: Floats,
    rng: np.random.Generator,
) -> tuple[SpreaderCamera, Truth]:
    """A fixed camera, given in the block's frame, as one on a long arm from the parked spreader."""
    yard = scene.yard
    roll = Rotation.from_euler("z", rng.normal(0, 0.08)).as_matrix()
    rotation = looking_at(aim_m, eye_m) @ roll
    parked_m = (*yard.offset_m, yard.top_m + _PARKED_M)
    camera = replace(
        mount,
        position_m=tuple((eye_m - (0, 0, parked_m[2])).tolist()),
        rotation=as_rows(rotation),
    )
    trolley = Pose((*yard.offset_m, scene.trolley_height_m))
    return camera, Truth(
        time_s=0.0,
        spreader=Pose.level(parked_m, yard.skew_rad),
        target=yard.pose(yard.target),
        trolley=trolley,
    )
