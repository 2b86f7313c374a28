"""Rendered views of lock holes with exact labels, in random yards, light and fog."""

from collections.abc import Iterator
from dataclasses import dataclass

from cranelab.core.camera import SpreaderCamera
from cranelab.core.containers import SIZES
from cranelab.core.seeds import stream
from cranelab.core.units import Pixels
from cranelab.learning.datasets.conditions import log_uniform, random_truth, scene_seed
from cranelab.scenarios import Scenario
from cranelab.scenarios.nominal_crane import spreader_cameras
from cranelab.sim.camera import SimCamera
from cranelab.sim.realise.cameras import sensor_spec
from cranelab.sim.realise.yard import true_scene
from cranelab.sim.render.renderer import Renderer
from cranelab.sim.scene import RendererChoice
from cranelab.sim.sight import HoleInView, Sight
from cranelab.sim.truth import Truth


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
            "seed": scene_seed(rng),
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
    scene, mounts = true_scene(scenario), spreader_cameras(scenario)
    holes_m = scene.yard.holes_m(scene.yard.stack_tops)
    sights = [Sight(scene.yard, mount, holes_m) for mount in mounts]
    rng = stream(scenario.seed, "views")
    with Renderer(scene, renderer) as drawing:
        for index in range(count):
            truth, mount = random_truth(scene, log_uniform(rng, *heights_m), rng), mounts[index % 2]
            camera = SimCamera(mount, sensor_spec(scenario), drawing, scenario.seed + index)
            holes = sights[index % 2].holes(truth.spreader)
            yield HoleView(image=camera.picture(truth), holes=holes, camera=mount, truth=truth)
