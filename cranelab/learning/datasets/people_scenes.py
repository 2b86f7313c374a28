"""Random yards with workers and traffic, as zone cameras see them, and their labels."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np

from cranelab.core.camera import SMALLEST_PERSON_PX, Role, ZoneCamera
from cranelab.core.containers import SIZES
from cranelab.core.coverage import is_open
from cranelab.core.pose import Pose, transform
from cranelab.core.seeds import stream
from cranelab.core.sightlines import Obstacles, boxes_around, hidden
from cranelab.core.signals import Box
from cranelab.core.units import Floats
from cranelab.learning.datasets.coco import Shot, annotation
from cranelab.learning.datasets.conditions import (
    drawn_scenario,
    log_uniform,
    present,
    random_truth,
    sometimes,
)
from cranelab.scenarios import Scenario
from cranelab.scenarios.cameras import Pole
from cranelab.scenarios.nominal_guard import camera_on, zone_lens
from cranelab.scenarios.zone_coverage import obstacles_of
from cranelab.sim import obstacles
from cranelab.sim.camera import SimCamera
from cranelab.sim.realise.cameras import sensor_spec
from cranelab.sim.realise.yard import true_scene, true_yard
from cranelab.sim.render.figure_mesh import surface_m
from cranelab.sim.render.renderer import Renderer
from cranelab.sim.scene import RendererChoice, Scene
from cranelab.sim.truth import Truth, Worker

MIN_VISIBLE = 0.65  # a person who shows less, or is too small, is marked `iscrowd`
_MAX_WORKERS = 16  # looks in a scene, of which a few are in each image
_EMPTY_SHARE = 0.25
_OUT_OF_VIEW = Worker(pose=Pose((0.0, 5000.0, 0.0)))


def random_conditions(seed: int, part: str, overrides: Sequence[str] = ()) -> Scenario:
    """Each seed and part gives its own scene. `overrides` pin keys, as on the command line."""
    rng = stream(seed, f"people {part}")
    maybe = partial(sometimes, rng)

    sections = {
        "start": {"height_m": 6},
        "yard": {
            "container": str(rng.choice(list(SIZES))),
            "rows": int(rng.choice((1, 3, 5, 7), p=(0.1, 0.2, 0.6, 0.1))),
            "tier": int(rng.choice((1, 2, 3), p=(0.3, 0.5, 0.2))),
        },
        "weather": {
            "light": str(rng.choice(("day", "dusk", "night"), p=(0.58, 0.12, 0.3))),
            "visibility_m": maybe(0.25, log_uniform(rng, 50, 400), 10_000),
            "rain_mmph": maybe(0.1, log_uniform(rng, 4, 40)),
        },
        "traffic": {
            "trucks": maybe(0.7, int(rng.integers(2, 8))),
            "cones": maybe(0.7, int(rng.integers(2, 14))),
            "poles": maybe(0.7, int(rng.integers(2, 10))),
            "dust": maybe(0.35, int(rng.integers(1, 6))),
        },
        "cameras.zone": {
            "fov_deg": maybe(0.4, rng.uniform(50, 75), 70),
            "lens_dirt": maybe(0.08, rng.uniform(0.2, 0.5)),
            "glare": maybe(0.08, rng.uniform(0.2, 0.7)),
            "blur_px": maybe(0.15, rng.uniform(0.4, 1.0)),
            "jpeg_quality": maybe(0.15, int(rng.integers(50, 85)), None),
        },
    }
    return drawn_scenario(sections, overrides, rng)


def shots(scenario: Scenario, count: int, choice: RendererChoice) -> Iterator[Shot]:
    scene, rng = (
        replace(true_scene(scenario), workers=_MAX_WORKERS),
        stream(scenario.seed, "views"),
    )
    standing = obstacles_of(scenario, true_yard(scenario))
    with Renderer(scene, choice) as renderer:
        exposures = []
        for _ in range(count):
            mount = camera_on(_pole(scenario, rng), "a", zone_lens(scenario))
            truth = replace(random_truth(scene, rng.uniform(2, 4), rng), time_s=rng.uniform(0, 600))
            if scene.yard.neighbours_top_m == scene.yard.top_m and rng.random() < 0.5:
                truth = replace(random_truth(scene, rng.uniform(0.2, 2), rng), time_s=truth.time_s)
            solid = standing + obstacles.passing(scene, truth)
            truth = replace(truth, workers=_workers(scene, mount, solid, rng))
            spec = sensor_spec(scenario, Role.ZONE)
            camera = SimCamera(mount, spec, renderer, int(rng.integers(2**62)))
            exposures.append((mount, truth, solid, camera.expose(truth, covered=False)))
        for mount, truth, solid, develop in exposures:
            labels = list(_annotations(scene, truth, mount, solid))
            yield Shot(
                image=develop(),
                conditions=_tags(scenario) + ([] if labels else ["no person"]),
                annotations=labels,
                extras={"camera": asdict(mount)},
            )


def _pole(scenario: Scenario, rng: np.random.Generator) -> Pole:
    """One of the scenario's own, or else anywhere about where the usual ones stand."""
    if given := scenario.cameras.of_zone.poles:
        return given[rng.integers(len(given))]
    end_m, side = true_yard(scenario).size.half_extent_m[1], rng.choice((-1, 1))
    at_m = np.array((side * rng.uniform(8, 15), end_m + rng.uniform(11, 17)))
    height_m, inward_rad = rng.uniform(4, 7.5), side * math.radians(rng.uniform(25, 55))
    range_m = height_m / math.tan(math.radians(rng.uniform(13, 20)))
    aim_m = at_m - range_m * np.array((math.sin(inward_rad), math.cos(inward_rad)))
    return Pole(at_m=at_m.tolist(), height_m=height_m, aim_m=aim_m.tolist())


def _workers(
    scene: Scene, mount: ZoneCamera, solid: Sequence[Obstacles], rng: np.random.Generator
) -> tuple[Worker, ...]:
    """On the ground in view, about as often far as near, and now and then on a roof."""
    workers, size_px = [_OUT_OF_VIEW] * _MAX_WORKERS, (mount.lens.width_px, mount.lens.height_px)
    rays = mount.rays(rng.random((600, 2)) * size_px)
    feet_m = mount.position_m + rays * mount.position_m[2] / np.maximum(-rays[:, 2:], 1e-3)
    feet_m = feet_m[(np.abs(feet_m[:, 2]) < 1e-6) & (np.abs(feet_m - mount.position_m).max(1) < 36)]
    feet_m = feet_m[is_open(feet_m, solid)]
    ranges_m = np.linalg.norm(feet_m - mount.position_m, axis=1)
    feet_m = feet_m[np.argsort(rng.exponential(size=len(feet_m)) / ranges_m**2)]
    count = 0 if rng.random() < _EMPTY_SHARE else rng.integers(1, 8)
    for index, at_m in zip(rng.permutation(_MAX_WORKERS)[:count], feet_m, strict=False):
        if rng.random() < 0.06:
            low_m, high_m = rng.choice(scene.yard.stacks_m)
            roof_m = np.array((*rng.uniform(low_m[:2] + 0.3, high_m[:2] - 0.3), high_m[2]))
            at_m = transform(np.linalg.inv(scene.yard.from_world), roof_m)
        posture = rng.choice(3, p=(0.6, 0.3, 0.1))
        workers[index] = Worker(
            pose=Pose.level(tuple(at_m.tolist()), rng.uniform(0, 2 * math.pi)),
            gait_rad=rng.uniform(0, 2 * math.pi),
            walking=float(posture == 0),
            crouching=float(posture == 2),
        )
    return tuple(workers)


def _annotations(
    scene: Scene, truth: Truth, mount: ZoneCamera, solid: Sequence[Obstacles]
) -> Iterator[dict[str, Any]]:
    size_px = (mount.lens.width_px, mount.lens.height_px)
    bodies_m = {
        index: surface_m(scene.seed, index, worker)
        for index, worker in enumerate(truth.workers)
        if worker is not _OUT_OF_VIEW
    }
    for index, body_m in bodies_m.items():
        others = boxes_around(
            _core_m(other_m) for other, other_m in bodies_m.items() if other != index
        )
        pixels = mount.to_pixels(body_m) + 0.5
        shown = ((pixels >= 0) & (pixels <= size_px)).all(axis=1)
        shown &= ~hidden(mount.position_m, body_m, [*solid, Obstacles(np.eye(4), others)])
        if not (shown.any() and np.isfinite(pixels).all()):
            continue
        box = Box(*pixels.min(axis=0).tolist(), *np.ptp(pixels, axis=0).tolist())
        worker, share = truth.workers[index], float(shown.mean())
        scored = share >= MIN_VISIBLE and box.height_px >= SMALLEST_PERSON_PX
        yield annotation(box, size_px, share, scored=scored, spare_px=0.12 * box.height_px) | {
            "posture": "crouching"
            if worker.crouching
            else ("standing", "walking")[worker.walking > 0],
            "feet_m": [round(value, 3) for value in worker.pose.position_m],
        }


def _core_m(body_m: Floats) -> tuple[Floats, Floats]:
    """The centre and half size of a box that hides about as much as this body does."""
    half_m = np.ptp(body_m[:, 2]) / 2
    return np.append(body_m[:, :2].mean(axis=0), body_m[:, 2].min() + half_m), np.array(
        (0.16, 0.16, half_m)
    )


def _tags(scenario: Scenario) -> list[str]:
    traffic = scenario.traffic
    return present(
        scenario.weather, scenario.cameras.of_zone, trucks=traffic.trucks, dust=traffic.dust
    )
