"""A measured wind, from a CSV file."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from cranelab.core.errors import InputError
from cranelab.core.tables import read_columns
from cranelab.core.units import Floats

_FASTEST_MPS = 60.0


def read_wind(file: str) -> dict[str, Floats]:
    """Its time counts from its first row. Raises `InputError`."""
    path = Path(file)
    return _read(path, path.stat().st_mtime_ns if path.is_file() else 0)


@lru_cache(maxsize=2)
def _read(path: Path, version: int) -> dict[str, Floats]:
    columns = read_columns(path, ("time_s", "wind_mps"), ("from_deg",))
    times_s, speeds_mps = columns["time_s"], columns["wind_mps"]
    if (back := np.flatnonzero(np.diff(times_s) <= 0)).size:
        raise InputError(f"{path}: time_s does not rise after {times_s[back[0]]:g}")
    if (odd := np.flatnonzero((speeds_mps < 0) | (speeds_mps > _FASTEST_MPS))).size:
        found = f"wind_mps is {speeds_mps[odd[0]]:g} at time_s {times_s[odd[0]]:g}"
        raise InputError(f"{path}: {found}, and must be 0 to {_FASTEST_MPS:g}")
    return columns | {"time_s": times_s - times_s[0]}
