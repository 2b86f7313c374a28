"""A measured wind, from a CSV file."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from cranelab.core.errors import InputError
from cranelab.core.tables import read_columns
from cranelab.core.units import Floats

_RANGES = {"wind_mps": (0, 60), "from_deg": (-360, 360)}


def read_wind(file: str) -> dict[str, Floats]:
    """Its time counts from its first row. Raises `InputError`."""
    path = Path(file)
    return _read(path, path.stat().st_mtime_ns if path.is_file() else 0)


@lru_cache(maxsize=2)
def _read(path: Path, version: int) -> dict[str, Floats]:
    columns = read_columns(path, ("time_s", "wind_mps"), ("from_deg", "wind_from_deg"))
    if "wind_from_deg" in columns:  # as the scenario's key is named
        if "from_deg" in columns:
            raise InputError(f"{path}: it has both from_deg and wind_from_deg; keep one")
        columns["from_deg"] = columns.pop("wind_from_deg")
    times_s = columns["time_s"]
    if (back := np.flatnonzero(np.diff(times_s) <= 0)).size:
        raise InputError(f"{path}: time_s does not rise after {times_s[back[0]]:g}")
    for name, (least, most) in _RANGES.items():
        values = columns.get(name, np.empty(0))
        if (odd := np.flatnonzero((values < least) | (values > most))).size:
            found = f"{name} is {values[odd[0]]:g} at time_s {times_s[odd[0]]:g}"
            raise InputError(f"{path}: {found}, and must be {least} to {most}")
    return columns | {"time_s": times_s - times_s[0]}
