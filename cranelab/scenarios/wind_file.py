"""A measured wind, from a CSV file."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np

from cranelab.core.errors import InputError
from cranelab.core.fields import KeyPath
from cranelab.core.tables import Columns, cell_number, read_columns
from cranelab.core.text import listed
from cranelab.core.units import Floats
from cranelab.scenarios.schema import Weather

_RANGES = {"wind_mps": (0, 60), "from_deg": (-360, 360)}
_HARMLESS_GAP_S = 5.0  # less than one swing on all but the shortest ropes
_MAX_GAP_ROWS = 10
_MAX_STEP_S = 300.0  # rows further apart are means, from which the gusts are gone
_GUST_S = 3.0  # by convention, a gust is the mean over this time

_DIRECTION = re.compile(r"dir|richt|bearing|azimut|from|vane|(?<![a-z])wd(?![a-z])", re.IGNORECASE)
_GUST = re.compile(r"gust|(wind|speed).*(max|peak)|(max|peak).*(wind|speed|mps)", re.IGNORECASE)
_OTHER_QUANTITY = re.compile(
    r"temp|press|humid|rain|gust|speed|volt|batt|time|date|record|index|status|quality|height"
    r"|(?<![a-z])(id|rh|hpa|mbar)(?![a-z])",
    re.IGNORECASE,
)
_COMPASS_POINT = re.compile(r"[nsewo]{1,3}|((north|south|east|west)\W?)+|[\d.,]+ ?°", re.IGNORECASE)


def read_wind(file: str) -> Columns:
    """Its time counts from its first row. Raises `InputError`."""
    path = Path(file)
    return _read(path, path.stat().st_mtime_ns if path.is_file() else 0)


def wind_conflicts(weather: Weather, timeout_s: float) -> Iterator[tuple[KeyPath, str]]:
    """What the file or the scenario states, and the run would not follow."""
    if not (file := weather.wind_file):
        return
    if weather.wind_mps:
        yield ("weather", "wind_mps"), "give wind_mps or wind_file, not both"
        return
    record = read_wind(file)
    if "from_deg" in record and weather.wind_from_deg is not None:
        yield ("weather", "wind_from_deg"), f"{file} has directions, so leave wind_from_deg out"
    for cause in (
        _lost_direction(record, weather),
        _lost_gusts(record),
        _missing_time(record["time_s"], timeout_s),
    ):
        if cause:
            yield ("weather", "wind_file"), f"{file}: {cause}"


@lru_cache(maxsize=2)
def _read(path: Path, version: int) -> Columns:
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
    columns["time_s"] = times_s - times_s[0]
    return columns


def _lost_direction(record: Columns, weather: Weather) -> str:
    """Loggers name it in any language, so a direction is drawn only if no column can be one."""
    if "from_deg" in record:
        return ""
    cure = "head the direction from_deg, where 0 blows from +y and 90 from +x"
    if named := list(filter(_DIRECTION.search, record.unused)):
        return f"the direction in {listed(named)} would not be used; {cure}, or remove it"
    unknown = [
        heading
        for heading, cells in record.unused.items()
        if not _OTHER_QUANTITY.search(heading) and any(map(_may_be_bearing, cells))
    ]
    if unknown and weather.wind_from_deg is None:
        cause = f"it has no from_deg, and {listed(unknown)} would not be used"
        return f"{cause}; {cure}, or if there is none, set weather.wind_from_deg"
    return ""


def _may_be_bearing(cell: str) -> bool:
    return cell_number(cell) is not None or bool(_COMPASS_POINT.fullmatch(cell))


def _lost_gusts(record: Columns) -> str:
    """Rows that are further apart than a gust lasts are means, and their peaks are beside them."""
    named = list(filter(_GUST.search, record.unused))
    if named and _usual_step_s(record["time_s"]) > _GUST_S:
        cure = "head that column wind_mps to blow them, or remove it"
        return f"its rows are means, and the gusts in {listed(named)} would not be used; {cure}"
    return ""


def _usual_step_s(times_s: Floats) -> float:
    return float(np.quantile(np.diff(times_s), 0.5, method="lower")) if len(times_s) > 1 else 0.0


def _missing_time(times_s: Floats, timeout_s: float) -> str:
    if times_s[-1] < timeout_s:
        return (
            f"its {times_s[-1]:g} s of wind end before timeout_s; lower that, or give a longer one"
        )
    steps_s = np.diff(times_s)
    limit_s = min(max(_MAX_GAP_ROWS * _usual_step_s(times_s), _HARMLESS_GAP_S), _MAX_STEP_S)
    if (gaps := np.flatnonzero((steps_s > limit_s) & (times_s[:-1] < timeout_s))).size:
        gap = f"a gap of {steps_s[gaps[0]]:g} s, {times_s[gaps[0]]:g} s after its first row"
        return f"it has {gap}, and at most {limit_s:g} s is bridged; give a stretch without one"
    return ""
