"""One scene's images of lock holes, and their labels."""

from collections.abc import Iterator
from typing import Any

from cranelab.core.seeds import stream
from cranelab.learning.datasets import hole_scenes
from cranelab.learning.datasets.coco import Shot, annotation
from cranelab.scenarios import Scenario
from cranelab.scenarios.nominal_crane import spreader_cameras
from cranelab.sim.camera import SimCamera
from cranelab.sim.realise.cameras import sensor_spec
from cranelab.sim.realise.yard import true_scene
from cranelab.sim.render.renderer import Renderer
from cranelab.sim.scene import RendererChoice
from cranelab.sim.sight import Outline, Sight

# A hole under any of these is marked `iscrowd`: a hit on it counts neither way.
MIN_LENGTH_PX, MIN_WIDTH_PX, MIN_VISIBLE = 10.0, 5.0, 0.7

_VIEWPOINTS = {
    "spreader": hole_scenes.from_spreader,
    "oblique": hole_scenes.oblique,
    "no hole": hole_scenes.without_holes,
}
_SHARES = (0.62, 0.28, 0.1)


def shots(scenario: Scenario, count: int, choice: RendererChoice) -> Iterator[Shot]:
    scene, mounts = true_scene(scenario), spreader_cameras(scenario)
    rng, holes_m = stream(scenario.seed, "views"), scene.yard.holes_m(scene.yard.stack_tops)
    with Renderer(scene, choice) as renderer:
        exposures = []
        for number in range(count):
            viewpoint = str(rng.choice(list(_VIEWPOINTS), p=_SHARES))
            mount, truth = _VIEWPOINTS[viewpoint](scene, mounts[number % 2], rng)
            camera = SimCamera(mount, sensor_spec(scenario), renderer, int(rng.integers(2**62)))
            exposures.append((viewpoint, mount, truth, camera.expose(truth, covered=False)))
        for viewpoint, mount, truth, develop in exposures:
            outlines = Sight(scene.yard, mount, holes_m).outlines(truth.spreader)
            size_px = (mount.lens.width_px, mount.lens.height_px)
            seen_from = "spreader" if viewpoint == "spreader" else "oblique"
            yield Shot(
                image=develop(),
                conditions=[*hole_scenes.tags(scenario), seen_from if outlines else "no hole"],
                annotations=[_annotation(outline, size_px) for outline in outlines],
            )


def _annotation(outline: Outline, size_px: tuple[int, int]) -> dict[str, Any]:
    width_px, length_px = sorted(outline.box[2:])
    legible = length_px >= MIN_LENGTH_PX and width_px >= MIN_WIDTH_PX
    scored = legible and outline.visible_share >= MIN_VISIBLE
    return annotation(outline.box, size_px, outline.visible_share, scored=scored, spare_px=2) | {
        "centre_px": [round(value, 2) for value in outline.centre_px]
    }
