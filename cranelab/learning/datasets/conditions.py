"""What the data sets of holes and of people share in drawing a scene, and in describing it."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from cranelab.core.pose import Pose
from cranelab.scenarios import Scenario, load_scenario
from cranelab.scenarios.cameras import SpreaderCameras
from cranelab.scenarios.schema import Weather
from cranelab.sim.scene import Scene
from cranelab.sim.truth import Truth

# Training scenes have seeds from here up, so none is a scene that a user is likely to run.
_FIRST_SCENE_SEED = 2**62


def scene_seed(rng: np.random.Generator) -> int:
    return _FIRST_SCENE_SEED + int(rng.integers(2**61))


def sometimes(rng: np.random.Generator, chance: float, value: Any, otherwise: Any = 0) -> Any:
    return value if rng.random() < chance else otherwise


def drawn_scenario(
    sections: Mapping[str, Any], overrides: Sequence[str], rng: np.random.Generator
) -> Scenario:
    """`overrides` win over the drawn `sections`."""
    drawn = [f"{key}={json.dumps(value)}" for key, value in sections.items()]
    return load_scenario("pick", [*drawn, *overrides], seed=scene_seed(rng), to_run=False)


def present(weather: Weather, camera: SpreaderCameras, **own: float) -> list[str]:
    """The tags of the weather, of those of `own` that are not 0, and of the lens's faults."""
    amounts = {
        weather.light: True,
        "fog": weather.visibility_m < 1000,
        "rain": weather.rain_mmph,
        **own,
        "dirt": camera.lens_dirt,
        "glare": camera.glare,
        "blur": camera.blur_px,
        "compressed": camera.jpeg_quality,
    }
    return [tag for tag, amount in amounts.items() if amount]


def random_truth(scene: Scene, height_m: float, rng: np.random.Generator) -> Truth:
    target = scene.yard.pose(scene.yard.target)
    x_m, y_m, top_m = target.position_m
    clear_m = height_m - (scene.yard.neighbours_top_m - top_m)
    # Low down, or between higher stacks, a spreader is never far off.
    freedom = min(height_m / 3, 1.0) if clear_m > 0.15 else 0.1
    off_x_m, off_y_m = rng.normal(0, 0.4 * freedom, 2).tolist()
    angles_rad = (*rng.normal(0, 0.003, 2), target.heading_rad + rng.normal(0, 0.06 * freedom))
    qx, qy, qz, qw = Rotation.from_euler("xyz", angles_rad).as_quat().tolist()
    along_x_mps, along_y_mps, up_mps = rng.normal(0, 0.08 + 0.2 * freedom, 3).tolist()
    return Truth(
        time_s=0.0,
        spreader=Pose((x_m + off_x_m, y_m + off_y_m, top_m + height_m), (qx, qy, qz, qw)),
        target=target,
        trolley=Pose((x_m, y_m, scene.trolley_height_m)),
        velocity_mps=(along_x_mps, along_y_mps, up_mps),
    )


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))
