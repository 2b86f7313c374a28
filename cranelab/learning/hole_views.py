"""Rendered views of lock holes with exact labels, in random yards, light and fog."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from cranelab.core.camera import SpreaderCamera
from cranelab.core.containers import SIZES
from cranelab.core.seeds import stream
from cranelab.core.units import Pixels
from cranelab.scenarios import Scenario, build
from cranelab.sim.camera import SimCamera
from cranelab.sim.render.renderer import Renderer
from cranelab.sim.scene import RendererChoice, Scene
from cranelab.sim.sight import HoleInView, Sight
from cranelab.sim.truth import Pose, Truth

# Training scenes have seeds from here up, so none is a scene that a user is likely to run.
FIRST_SCENE_SEED = 2**62


@dataclass(frozen=True, slots=True, kw_only=True)
class HoleView:
    image: Pixels
    holes: list[HoleInView]  # at every level, hidden or not
    camera: SpreaderCamera
    truth: Truth


def random_scenario(seed: int, part: str) -> Scenario:
    """Each seed and part gives its own yard, light and lens."""
    rng = stream(seed, part)
    tier = int(rng.integers(1, 4))
    level = rng.random() < 0.8
    return Scenario.model_validate(
        {
            "seed": FIRST_SCENE_SEED + int(rng.integers(2**61)),
            "yard": {
                "container": str(rng.choice(list(SIZES))),
                "tier": tier,
                "neighbour_tiers": None if level else (tier + rng.integers(-1, 2, 2)).tolist(),
                "row_gap_m": rng.uniform(0.3, 0.6),
                "bay_gap_m": rng.uniform(0.3, 0.6),
            },
            "weather": {
                "light": str(rng.choice(("day", "dusk", "night"), p=(0.6, 0.15, 0.25))),
                "visibility_m": 10_000 if rng.random() < 0.6 else log_uniform(rng, 12, 300),
            },
            "cameras": {"spreader": {"fov_deg": rng.uniform(60, 75)}},
        }
    )


def views(
    scenario: Scenario,
    count: int,
    renderer: RendererChoice,
    heights_m: tuple[float, float] = (0.2, 4.5),
) -> Iterator[HoleView]:
    """From random places of a swinging spreader, with its two cameras in turn."""
    scene, mounts = build.scene(scenario), build.cameras(scenario)
    holes_m = scene.yard.holes_m(scene.yard.stack_tops)
    sights = [Sight(scene.yard, mount, holes_m) for mount in mounts]
    rng = stream(scenario.seed, "views")
    with Renderer(scene, renderer) as drawing:
        for index in range(count):
            truth, mount = (
                random_truth(scene, log_uniform(rng, *heights_m), rng),
                mounts[index % 2],
            )
            camera = SimCamera(mount, build.sensor_spec(scenario), drawing, scenario.seed + index)
            holes = sights[index % 2].holes(truth.spreader)
            yield HoleView(image=camera.picture(truth), holes=holes, camera=mount, truth=truth)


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
