"""A scenario that is being added to, and its saving as a new file."""

import itertools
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
from cranelab.scenarios.document import Document, as_value, as_yaml
from cranelab.scenarios.people import Zone
from cranelab.scenarios.problems import validated
from cranelab.scenarios.sources import relative_to


def with_zone(case: Case, camera: ZoneCamera, pixels: Sequence[Vec2], kind: str) -> Case:
    """One more zone, whose corners are where these pixels' rays meet the ground."""
    if len(pixels) < 3:
        raise InputError("a zone needs three corners or more")
    rays = camera.rays(np.array(pixels, float))
    if not (rays[:, 2] < -1e-3).all():
        raise InputError("a corner is above the horizon; click on the ground")
    corners_m = camera.position_m[:2] - rays[:, :2] * camera.position_m[2] / rays[:, 2:]
    zones = case.keys(case.seeds[0]).get("zones") or []
    zone = {"kind": kind, "polygon_m": corners_m.round(2).tolist()}
    validated(Zone, zone, Document(zone, {(): "the zone"}))
    changed = case.changed([f"zones={as_value([*zones, zone])}"])
    changed.check_keys()
    return changed


def save(case: Case, as_run: Scenario, name: str, folder: Path) -> Path:
    """With the faults and changes that `as_run` has gained. It never overwrites a file."""
    stem = folders.file_name(name or f"{as_run.name}-console")
    keys = relative_to(case.keys(as_run.seed), folder) | {"name": stem, "seed": as_run.seed}
    keys |= {
        section: [_as_written(one) for one in listed]
        for section, listed in (("faults", as_run.faults), ("changes", as_run.changes))
        if listed
    }
    text = as_yaml({"format": 1, "name": stem} | keys)
    for number in itertools.count(1):
        path = folder / f"{stem}{f'-{number}' * (number > 1)}.yaml"
        with folders.writing(path):
            try:
                folders.write_new(path, text)
            except FileExistsError:
                continue
        break
    return path


def _as_written(section: Section) -> dict[str, Any]:
    return section.model_dump(mode="json", exclude_defaults=True)
