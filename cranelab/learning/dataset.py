"""Renders a data set of lock holes, with exact labels in COCO's format."""

import json
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2

from cranelab.core.errors import InputError
from cranelab.core.seeds import stream
from cranelab.learning import hole_scenes
from cranelab.scenarios import build
from cranelab.sim.camera import SimCamera
from cranelab.sim.render.renderer import Renderer
from cranelab.sim.scene import RendererChoice
from cranelab.sim.sight import Outline, Sight

FORMAT = 1
LABELS = "annotations.json"
VIEWS_PER_SCENE = 12
# A hole under any of these is marked `iscrowd`: a hit on it counts neither way.
LEAST_LENGTH_PX, LEAST_WIDTH_PX, LEAST_VISIBLE = 10.0, 5.0, 0.7

_VIEWPOINTS = {
    "spreader": hole_scenes.from_spreader,
    "oblique": hole_scenes.oblique,
    "no hole": hole_scenes.without_holes,
}
_SHARES = (0.62, 0.28, 0.1)
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 95)


def make_dataset(
    out: Path,
    count: int,
    *,
    seed: int = 1,
    overrides: Sequence[str] = (),
    renderer: RendererChoice = "mesa",
    purpose: str = "data set",
    progress: Callable[[int], None] = lambda done: None,
) -> Path:
    """Returns the labels' path. Sets that differ in `seed` or `purpose` share no scene.

    A set that was stopped goes on from its last whole scene when it is asked for again.
    """
    info = {
        "cranelab_format": FORMAT,
        "count": count,
        "seed": seed,
        "overrides": list(overrides),
        "purpose": purpose,
    }
    hole_scenes.random_conditions(seed, f"{purpose} 0", overrides)  # refuse bad keys before writing
    journal = out / "unfinished.jsonl"
    scenes = _resume(journal, info)
    for scene in range(len(scenes), math.ceil(count / VIEWS_PER_SCENE)):
        numbers = range(scene * VIEWS_PER_SCENE, min((scene + 1) * VIEWS_PER_SCENE, count))
        scenes.append(_render_scene(out, numbers, seed, f"{purpose} {scene}", overrides, renderer))
        with journal.open("a", encoding="utf-8") as file:
            file.write(json.dumps(scenes[-1]) + "\n")
        progress(numbers.stop)
    labels = [label for scene in scenes for label in scene["annotations"]]
    coco = {
        "info": {"description": "Rendered by cranelab, and labelled by its simulator", **info},
        "categories": [{"id": 1, "name": "lock_hole"}],
        "images": [image for scene in scenes for image in scene["images"]],
        "annotations": [{"id": number, **label} for number, label in enumerate(labels, 1)],
    }
    (out / LABELS).write_text(json.dumps(coco), "utf-8")
    journal.unlink()
    return out / LABELS


def _resume(journal: Path, info: dict[str, Any]) -> list[dict[str, Any]]:
    out, first = journal.parent, json.dumps(info)
    lines = journal.read_text("utf-8").split("\n")[:-1] if journal.exists() else []
    if lines[:1] != [first]:
        if out.exists() and not (out.is_dir() and not any(out.iterdir())):
            raise InputError(f"{out}: is in use, and will not be overwritten; choose a new folder")
        lines = [first]
    (out / "images").mkdir(parents=True, exist_ok=True)
    journal.write_text("".join(f"{line}\n" for line in lines), "utf-8")  # without a half line
    return [json.loads(line) for line in lines[1:]]


def _render_scene(
    out: Path,
    numbers: range,
    seed: int,
    part: str,
    overrides: Sequence[str],
    choice: RendererChoice,
) -> dict[str, Any]:
    scenario = hole_scenes.random_conditions(seed, part, overrides)
    scene, mounts, rng = (
        build.scene(scenario),
        build.cameras(scenario),
        stream(scenario.seed, "views"),
    )
    holes_m = scene.yard.holes_m(scene.yard.stack_tops)
    images, annotations = [], []
    with Renderer(scene, choice) as renderer:
        shots = []
        for number in numbers:
            viewpoint = str(rng.choice(list(_VIEWPOINTS), p=_SHARES))
            mount, truth = _VIEWPOINTS[viewpoint](scene, mounts[number % 2], rng)
            camera = SimCamera(
                mount, build.sensor_spec(scenario), renderer, int(rng.integers(2**62))
            )
            shots.append((number, viewpoint, mount, truth, camera.expose(truth, covered=False)))
        for number, viewpoint, mount, truth, develop in shots:
            image, name = develop(), f"images/{number:06d}.jpg"
            (out / name).write_bytes(
                cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), _JPEG)[1].tobytes()
            )
            outlines = Sight(scene.yard, mount, holes_m).outlines(truth.spreader)
            size_px = (mount.lens.width_px, mount.lens.height_px)
            annotations += [_annotation(number + 1, outline, size_px) for outline in outlines]
            seen_from = (
                "no hole" if not outlines else "spreader" if viewpoint == "spreader" else "oblique"
            )
            images.append(
                {
                    "id": number + 1,
                    "file_name": name,
                    "width": size_px[0],
                    "height": size_px[1],
                    "scene": str(scenario.seed),
                    "conditions": [*hole_scenes.tags(scenario), seen_from],
                    "visibility_m": round(scene.visibility_m, 1),
                    "rain_mmph": round(scene.rain_mmph, 1),
                }
            )
    return {"images": images, "annotations": annotations}


def _annotation(image_id: int, outline: Outline, size_px: tuple[int, int]) -> dict[str, Any]:
    x_px, y_px, width_px, height_px = outline.box
    left_px, top_px = max(x_px, 0), max(y_px, 0)
    box_px = (
        left_px,
        top_px,
        min(x_px + width_px, size_px[0]) - left_px,
        min(y_px + height_px, size_px[1]) - top_px,
    )
    legible = (
        max(width_px, height_px) >= LEAST_LENGTH_PX and min(width_px, height_px) >= LEAST_WIDTH_PX
    )
    scored = legible and outline.visible_share >= LEAST_VISIBLE
    if not scored:  # grown, so that a loose box on it is still ignored
        box_px = (box_px[0] - 2, box_px[1] - 2, box_px[2] + 4, box_px[3] + 4)
    return {
        "image_id": image_id,
        "category_id": 1,
        "bbox": [round(value, 2) for value in box_px],
        "area": round(box_px[2] * box_px[3], 2),
        "iscrowd": int(not scored),
        "centre_px": [round(value, 2) for value in outline.centre_px],
        "visible_share": round(outline.visible_share, 2),
    }
