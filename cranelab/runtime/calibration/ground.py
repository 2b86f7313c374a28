"""A zone camera's place and aim, from a table of marked points."""

import math
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cranelab.core.errors import InputError
from cranelab.core.tables import read_columns
from cranelab.core.units import Floats
from cranelab.hil.calibration.ground import GroundFit, fit_ground
from cranelab.runtime.calibration.changes import Changes, aim_changes
from cranelab.runtime.calibration.take import blaming
from cranelab.scenarios.rig_loading import load_rig

_HEIGHT = re.compile(r"(?<![a-z])[zh](?![a-z])|height|elev|alt|level", re.IGNORECASE)


class Placed(NamedTuple):
    fit: GroundFit
    points_m: Floats  # n × 3, in the table's order
    moved_m: float  # from where the rig file had it
    changes: Changes


def calibrate_ground(rig: Path, camera: str, points: Path) -> Placed:
    """`points` is a CSV file. Raises `InputError`."""
    name = camera.strip().lower()
    real = {str(one): config for one, config in load_rig(rig).zone_cameras.items() if config.lens}
    config = real.get(name)
    if config is None or config.lens is None or config.position_m is None:
        others = f"it has {', '.join(real)}" if real else "add one, with a rough position"
        raise InputError(f"{rig}: {camera} is not a real zone camera; {others}")
    table = read_columns(points, ("x_px", "y_px", "x_m", "y_m"), ("z_m",))
    if "z_m" not in table and (height := next(filter(_HEIGHT.search, table.unused), None)):
        cure = "head it z_m if it is the height above the ground, or else remove it"
        raise InputError(f"{points}: the column {height!r} would not be used; {cure}")
    pixels = np.column_stack((table["x_px"], table["y_px"]))
    points_m = np.column_stack((table["x_m"], table["y_m"], table.get("z_m", 0 * table["x_m"])))
    with blaming(points):
        fit = fit_ground(name, config.lens.model, pixels, points_m)
    found_m = fit.camera.position_m
    moved_m = math.dist(found_m, config.position_m)
    return Placed(fit, points_m, moved_m, aim_changes(fit.camera, found_m))
