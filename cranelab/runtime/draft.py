"""A scenario that is being added to, and its saving as a new file."""

import copy
import itertools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cranelab.core.camera import ZoneCamera
from cranelab.core.errors import InputError
from cranelab.core.fields import Section
from cranelab.core.units import Vec2
from cranelab.results import folder as folders
from cranelab.scenarios import Scenario
from cranelab.scenarios.case import Case
from cranelab.scenarios.document import Document, as_yaml
from cranelab.scenarios.people import Zone
from cranelab.scenarios.problems import validated
from cranelab.scenarios.sources import relative_to

_DRAWN_ZONE = "the zone"


def on_the_ground_m(camera: ZoneCamera, pixels: Sequence[Vec2]) -> list[Vec2]:
    """Where these pixels' rays meet the ground."""
    if not pixels:
        return []
    rays = camera.rays(np.array(pixels, float))
    if not (rays[:, 2] < -1e-3).all():
        raise InputError("a point is above the horizon; click on the ground")
    points_m = camera.position_m[:2] - rays[:, :2] * camera.position_m[2] / rays[:, 2:]
    return [(x_m, y_m) for x_m, y_m in points_m.tolist()]


def zones_of(case: Case) -> list[dict[str, Any]]:
    return case.keys(case.seeds[0]).get("zones") or []


def with_zone(case: Case, corners_m: Sequence[Vec2], kind: str) -> Case:
    if len(corners_m) < 3:
        raise InputError("a zone needs three corners or more")
    zone = {"kind": kind, "polygon_m": np.round(corners_m, 2).tolist()}
    validated(Zone, zone, Document(zone, {(): _DRAWN_ZONE}))
    return _with_zones(case, [*zones_of(case), zone])


def without_zone(case: Case, index: int) -> Case:
    """The guard stays on, even if it was only this zone that turned it on."""
    zones = zones_of(case)
    if not 0 <= index < len(zones):
        raise InputError(f"there is no zones.{index}")
    if "people" not in (case.document.data.get("perception") or {}):
        case = case.changed([f"perception.people={case.resolve().perception.people}"])
    return _with_zones(case, [*zones[:index], *zones[index + 1 :]])


def _with_zones(case: Case, zones: list[dict[str, Any]]) -> Case:
    document = copy.deepcopy(case.document)
    document.put("zones", zones, _DRAWN_ZONE)
    changed = Case.of(document)
    changed.check_keys()
    return changed


def save(case: Case, as_run: Scenario, name: str, folder: Path) -> Path:
    """With the faults and changes that `as_run` has gained. It never overwrites a file."""
    stem = folders.file_name(re.sub(r"(?i)\.ya?ml$", "", name.strip()) or f"{as_run.name}-console")
    config = relative_to(case.keys(as_run.seed), folder) | {"name": stem, "seed": as_run.seed}
    config |= {
        section: [_as_written(one) for one in listed]
        for section, listed in (("faults", as_run.faults), ("changes", as_run.changes))
        if listed
    }
    text = as_yaml({"format": 1, "name": stem} | config)
    for number in itertools.count(1):
        path = folder / (f"{stem}-{number}.yaml" if number > 1 else f"{stem}.yaml")
        with folders.writing(path):
            try:
                folders.write_new(path, text)
            except FileExistsError:
                continue
        break
    return path


def _as_written(section: Section) -> dict[str, Any]:
    return section.model_dump(mode="json", exclude_defaults=True)
