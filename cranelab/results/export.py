"""A recording as a CSV file with a row for each tick, or as a whole MCAP file."""

import csv
import itertools
import math
from collections.abc import Iterable
from pathlib import Path

from cranelab.core.errors import InputError
from cranelab.core.signals import Estimate, Telemetry, Tick
from cranelab.core.text import Cell, csv_cell
from cranelab.results import folder as folders
from cranelab.results import mcap_file
from cranelab.results.recording import Recording
from cranelab.sim.truth import Truth


def _triple(name: str, per: str = "") -> tuple[str, str, str]:
    return f"{name}_x_m{per}", f"{name}_y_m{per}", f"{name}_skew_deg{per}"


_TICK = (
    *("time_s", "phase", "reason", "overrides", "guard"),
    *("trolley_command_mps", "gantry_command_mps", "skew_command_degps", "hoist_command_mps"),
    *("lock_command", "estimated_height_m", "estimated_corner_error_m"),
)
_TELEMETRY = (
    *("measured_s", "trolley_position_m", "gantry_position_m", "skew_position_deg"),
    *("trolley_speed_mps", "gantry_speed_mps", "skew_speed_degps"),
    *("rope_length_m", "hoist_speed_mps", "rope_load_n", "tilt_x_deg", "tilt_y_deg"),
    *("wind_mps", "pins_landed", "locks"),
)
_ESTIMATE = (
    *_triple("estimated_error"),
    *_triple("estimated_error_rate", "ps"),
    *_triple("estimated_sway"),
)
_TRUTH = (
    *_triple("true_spreader"),
    *_triple("true_error"),
    *_triple("true_sway"),
    *("true_height_m", "true_wind_x_mps", "true_wind_y_mps"),
)


def export(recording: str | Path, out: str | Path) -> int:
    """Returns the number of rows. It writes all of the file or none, and never over another.

    Of a damaged recording it writes every tick that is left, and then raises `InputError`.
    """
    source, out = Recording(folders.recording_at(Path(recording)), salvage=True), Path(out)
    ticks = iter(source)
    if not (first := list(itertools.islice(ticks, 1))):
        raise InputError(source.damage or f"{source.path}: has no ticks")
    has_truth = any(truth is not None for _, truth in first)
    count = 0
    with folders.writing(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        with folders.new_file(out) as file:
            writer = csv.writer(file)
            writer.writerow((*_TICK, *_TELEMETRY, *_ESTIMATE, *_TRUTH * has_truth))
            for tick, truth in itertools.chain(first, ticks):
                cells = [*_of_tick(tick), *_of_telemetry(tick.telemetry)]
                cells += _of_estimate(tick.status.estimate)
                writer.writerow(map(csv_cell, cells + _of_truth(truth) * has_truth))
                count += 1
    if source.damage:
        raise InputError(f"{source.damage}\nThe {count} ticks that are left are in {out}")
    return count


def export_whole(recording: str | Path, out: str | Path) -> tuple[int, str]:
    """A whole, indexed copy. Returns its number of ticks, and what was damaged in the original."""
    source, out = Recording(folders.recording_at(Path(recording)), salvage=True), Path(out)
    if not (count := sum(1 for _ in source)):
        raise InputError(source.damage or f"{source.path}: has no ticks")
    with folders.writing(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        with folders.new_binary_file(out) as file:
            mcap_file.copy_whole(source.path, file)
    return count, source.damage


def _in_degrees(triple: Iterable[float]) -> tuple[float, float, float]:
    x, y, skew = triple
    return x, y, math.degrees(skew)


def _of_tick(tick: Tick) -> list[Cell]:
    status, command = tick.status, tick.command
    return [
        *(tick.now_s, status.phase.value, status.reason, " | ".join(status.overrides)),
        status.guard.state.value if status.guard else None,
        *_in_degrees(command.speeds),
        *(command.payout_mps, command.lock.value, status.height_m, status.corner_error_m),
    ]


def _of_telemetry(telemetry: Telemetry | None) -> list[Cell]:
    if telemetry is None:
        return [None] * len(_TELEMETRY)
    return [
        telemetry.measured_s,
        *_in_degrees(telemetry.position),
        *_in_degrees(telemetry.speed),
        *(telemetry.rope_length_m, telemetry.payout_mps, telemetry.rope_load_n),
        *map(math.degrees, telemetry.tilt_rad),
        *(telemetry.wind_mps, sum(telemetry.landed_pins)),
        " | ".join(sorted({lock.value for lock in telemetry.locks})),
    ]


def _of_estimate(estimate: Estimate | None) -> list[Cell]:
    if estimate is None:
        return [None] * len(_ESTIMATE)
    triples = (estimate.error, estimate.error_rate, estimate.sway)
    return [value for triple in triples for value in _in_degrees(triple)]


def _of_truth(truth: Truth | None) -> list[Cell]:
    if truth is None:
        return [None] * len(_TRUTH)
    landing, base = truth.approach
    spreader, trolley, landed, target = (
        (*pose.position_m[:2], pose.heading_rad)
        for pose in (truth.spreader, truth.trolley, landing, base)
    )
    return [
        *_in_degrees(spreader),
        *_in_degrees(a - b for a, b in zip(landed, target, strict=True)),
        *_in_degrees(a - b for a, b in zip(spreader, trolley, strict=True)),
        landing.position_m[2] - base.position_m[2],
        *truth.wind_mps,
    ]
