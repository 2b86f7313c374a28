"""Renders a data set of lock holes or of people, with exact labels in COCO's format."""

import json
import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from cranelab.core.errors import InputError
from cranelab.learning.datasets import hole_images, hole_scenes, people_scenes
from cranelab.learning.datasets.coco import FORMAT, Shot, write_image, write_labels
from cranelab.learning.labels import Subject
from cranelab.scenarios import Scenario
from cranelab.sim.realise.weather import true_visibility_m
from cranelab.sim.scene import RendererChoice

VIEWS_PER_SCENE = 12

_SUBJECTS = {
    "holes": (hole_scenes.random_conditions, hole_images.shots),
    "people": (people_scenes.random_conditions, people_scenes.shots),
}
_PICTURED = ("yard", "weather", "cameras", "traffic")  # the sections that show in an image


def make_dataset(
    out: Path,
    count: int,
    *,
    subject: Subject = "holes",
    seed: int = 1,
    overrides: Sequence[str] = (),
    renderer: RendererChoice = "mesa",
    purpose: str = "own use",
    progress: Callable[[int], None] = lambda done: None,
) -> Path:
    """Returns the labels' path. Sets of another `seed`, `overrides` or `purpose` share no scene.

    A set that was stopped goes on from its last whole scene when it is asked for again.
    """
    info = {
        "cranelab_format": FORMAT,
        "subject": subject,
        "count": count,
        "seed": seed,
        "overrides": list(overrides),
        "purpose": purpose,
    }
    for override in overrides:
        if not override.strip().startswith(_PICTURED):
            raise InputError(f"--set {override}: a data set takes keys of {', '.join(_PICTURED)}")
    conditions, shots = _SUBJECTS[subject]
    name = " ".join((purpose, *overrides))
    conditions(seed, f"{name} 0", overrides)  # refuses bad keys before anything is written
    journal = out / "unfinished.jsonl"
    scenes = _resume(journal, info)
    for scene in range(len(scenes), math.ceil(count / VIEWS_PER_SCENE)):
        numbers = range(scene * VIEWS_PER_SCENE, min((scene + 1) * VIEWS_PER_SCENE, count))
        scenario = conditions(seed, f"{name} {scene}", overrides)
        scenes.append(_write_scene(out, numbers, scenario, shots(scenario, len(numbers), renderer)))
        with journal.open("a", encoding="utf-8") as file:
            file.write(json.dumps(scenes[-1]) + "\n")
        progress(numbers.stop)
    path = write_labels(
        out,
        {"description": "Rendered by cranelab, and labelled by its simulator", **info},
        [image for scene in scenes for image in scene["images"]],
        [label for scene in scenes for label in scene["annotations"]],
    )
    journal.unlink()
    return path


def _resume(journal: Path, info: dict[str, Any]) -> list[dict[str, Any]]:
    out, first = journal.parent, json.dumps(info)
    lines = journal.read_text("utf-8").split("\n")[:-1] if journal.exists() else []
    if lines[:1] != [first]:
        if out.exists() and not (out.is_dir() and not any(out.iterdir())):
            raise InputError(f"{out}: is in use, and will not be overwritten; choose a new folder")
        lines = [first]
    try:
        (out / "images").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{out}: cannot be made: {error.strerror}") from None
    journal.write_text("".join(f"{line}\n" for line in lines), "utf-8")  # without a half line
    return [json.loads(line) for line in lines[1:]]


def _write_scene(
    out: Path, numbers: range, scenario: Scenario, shots: Iterable[Shot]
) -> dict[str, Any]:
    images, annotations = [], []
    for shot, number in zip(shots, numbers, strict=True):
        annotations += [{"image_id": number + 1, **label} for label in shot.annotations]
        images.append(
            {
                **write_image(out, number, shot.image),
                "scene": str(scenario.seed),
                "conditions": shot.conditions,
                "visibility_m": round(true_visibility_m(scenario), 1),
                "rain_mmph": round(scenario.weather.rain_mmph, 1),
                **shot.extras,
            }
        )
    return {"images": images, "annotations": annotations}
