"""A log from a table of a crane's signals."""

from pathlib import Path

import numpy as np

from cranelab.core.errors import InputError
from cranelab.core.tables import read_columns
from cranelab.core.text import listed
from cranelab.core.units import Floats
from cranelab.studies.fit.log import (
    AXES,
    MAX_DURATION_S,
    MAX_GAP_S,
    MIN_ROWS,
    Axis,
    AxisLog,
    Log,
    Priors,
    Series,
    longest_stretch,
)

_OF_AN_AXIS = ("position_m", "command_mps", "sway_m", "sway_deg")
_ROPE_RANGE_M = (1.0, 100.0)
_MAX_SWAY_DEG = 30.0
_MAX_SPEED_MPS = 10.0  # twice what the fastest trolleys do
_SPEED_WINDOW_S = 0.5


def read_csv(path: Path, rope_m: float | None = None) -> Log:
    """`rope_m` stands in for a column of rope lengths. Raises `InputError`."""
    optional = [f"{axis}_{name}" for axis in AXES for name in _OF_AN_AXIS]
    table = read_columns(path, ["time_s"], [*optional, "rope_length_m", "measured_s"])
    found = f"It has {listed([*table, *table.unused])}"
    start_s = table["time_s"][0]
    _check_times(path, table["time_s"])
    rows, notes = longest_stretch(table["time_s"] - start_s)
    if table.unused:
        notes += (f"These columns were not used: {listed(table.unused)}.",)
    columns = {name: values[rows] for name, values in table.items()}
    time_s = columns["time_s"] - start_s
    measured_s, fresh = np.unique(
        columns.get("measured_s", columns["time_s"]) - start_s, return_index=True
    )
    if len(fresh) < MIN_ROWS:
        cause = f"it needs {MIN_ROWS} rows in a run, each at limit {MAX_GAP_S:g} s after the last"
        raise InputError(f"{path}: {cause}; is time_s in seconds?")
    if rope_m is not None:
        if "rope_length_m" in columns:
            raise InputError(f"{path}: it has a column rope_length_m, so leave out --rope-m")
        columns["rope_length_m"] = np.full(len(time_s), rope_m)
    readings = {name: Series(measured_s, values[fresh]) for name, values in columns.items()}
    axes = {}
    for axis in AXES:
        if f"{axis}_position_m" in columns:
            axes[axis] = AxisLog(
                position_m=_position_m(path, axis, readings),
                command_mps=_command_mps(axis, columns, time_s),
                sway=_sway(path, axis, readings, found),
                sway_unit="deg" if f"{axis}_sway_deg" in columns else "m",
            )
        elif orphan := next((one for one in columns if one.startswith(axis)), None):
            raise InputError(
                f"{path}: {orphan} needs a column {axis}_position_m beside it. {found}"
            )
    if not axes:
        cause = "no column is headed trolley_position_m or gantry_position_m"
        raise InputError(f"{path}: {cause}. {found}; it needs one of them, with a command or sway")
    return Log(
        axes=axes,
        rope_m=readings.get("rope_length_m"),
        # Nothing vouches for the sway's sensor, and a command may have changed between rows.
        priors=Priors(
            sway_gain=1.0, sway_latency_s=0.2, command_timing_s=float(np.diff(time_s).mean()) / 2
        ),
        notes=notes,
    )


def _check_times(path: Path, time_s: Floats) -> None:
    if len(back := np.flatnonzero(np.diff(time_s) < 0)):
        before_s, after_s = time_s[back[0] : back[0] + 2]
        cause = f"time_s goes back from {before_s} to {after_s}; give one run, in order"
        raise InputError(f"{path}: row {back[0] + 2} of the data: {cause}")
    if (duration_s := time_s[-1] - time_s[0]) > MAX_DURATION_S:
        cause = f"it lasts {duration_s:.0f} s, and the limit is {MAX_DURATION_S:.0f} s"
        raise InputError(f"{path}: {cause}; is time_s in seconds?")


def _position_m(path: Path, axis: Axis, readings: dict[str, Series]) -> Series:
    position_m = readings[name := f"{axis}_position_m"]
    time_s, values_m = position_m.thinned(_SPEED_WINDOW_S)
    speeds_mps = np.abs(np.diff(values_m)) / np.maximum(np.diff(time_s), _SPEED_WINDOW_S)
    if len(wrong := np.flatnonzero(speeds_mps > _MAX_SPEED_MPS)):
        raise InputError(
            f"{path}: {time_s[wrong[0]]:g} s in: {name} moves at up to {speeds_mps.max():.0f} m/s,"
            f" which no crane does; check its units. If it is in millimetres and not metres, head"
            f" it {axis}_position_mm"
        )
    return position_m


def _command_mps(axis: Axis, columns: dict[str, Floats], time_s: Floats) -> Series | str:
    if (command_mps := columns.get(name := f"{axis}_command_mps")) is None:
        return f"no column {name}"
    if (peak_mps := np.abs(command_mps).max()) > _MAX_SPEED_MPS:  # the speed limit would hide it
        return f"{name} reaches {peak_mps:g} m/s, which no crane does; check its units"
    return Series(time_s, command_mps)


def _sway(path: Path, axis: Axis, readings: dict[str, Series], found: str) -> Series | str:
    names = [f"{axis}_sway_m", f"{axis}_sway_deg"]
    given = [name for name in names if name in readings]
    if not given:
        return f"no column {' or '.join(names)}"
    if len(given) > 1:
        raise InputError(f"{path}: give {' or '.join(names)}, not both")
    if "rope_length_m" not in readings:
        raise InputError(f"{path}: sway needs a column rope_length_m, or else --rope-m. {found}")
    rope_m, (time_s, sway) = readings["rope_length_m"].values, readings[given[0]]
    low_m, high_m = _ROPE_RANGE_M
    if len(wrong := np.flatnonzero(~((low_m <= rope_m) & (rope_m <= high_m)))):
        cause = (
            f"a rope of {rope_m[wrong[0]]:g} m is outside {low_m:g} to {high_m:g} m; check its unit"
        )
        raise InputError(f"{path}: {time_s[wrong[0]]:g} s in: {cause}")
    in_degrees = given[0].endswith("deg")
    limit = _MAX_SWAY_DEG if in_degrees else rope_m * np.sin(np.radians(_MAX_SWAY_DEG))
    if len(wrong := np.flatnonzero(np.abs(sway) > limit)):
        cause = f"{given[0]} is {sway[wrong[0]]:g}, over {_MAX_SWAY_DEG:g}°; check its unit"
        raise InputError(f"{path}: {time_s[wrong[0]]:g} s in: {cause}")
    return Series(time_s, sway)
