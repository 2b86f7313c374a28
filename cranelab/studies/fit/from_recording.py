"""A log from a run's ticks. Sway comes from the holes as the cameras reported them.

The estimator's sway would only give back the rope length that it was telemetry, and the truth is
something that no rig has.
"""

from collections import defaultdict

import numpy as np

from cranelab.core.crane import TWISTLOCK_REACH_M
from cranelab.core.errors import InputError
from cranelab.core.signals import Tick
from cranelab.core.units import Floats
from cranelab.results.recording import Recording
from cranelab.scenarios.mission import Mission
from cranelab.studies.fit.log import (
    AXES,
    MAX_DURATION_S,
    MIN_ROWS,
    Axis,
    AxisLog,
    Log,
    Priors,
    Series,
    longest_stretch,
)

_FREE_ABOVE_M = TWISTLOCK_REACH_M + 0.05
_PAIR_WITHIN_S = 0.25
_CALIBRATED = Priors(sway_gain=0.02, sway_latency_s=0.02, command_timing_s=0.0)

Sighting = tuple[float, float, float, float]  # capture time, the hole's x and y, and heading


def read_recording(recording: Recording) -> Log:
    commands, readings = [], {}
    sightings: dict[str, list[Sighting]] = defaultdict(list)
    notes: tuple[str, ...] = ()
    touched = hidden = recording.scenario.task == "stack"
    unseen = "the load hid the target's holes" if hidden else "the cameras hardly saw the target"
    for tick, _ in recording:
        if tick.now_s > MAX_DURATION_S:
            notes = (f"Only the first {MAX_DURATION_S:.0f} s were used.",)
            break
        obeyed = tick.rig is None or tick.rig.ready  # not while the brakes are on
        commands.append((tick.now_s, tick.command.x_mps * obeyed, tick.command.y_mps * obeyed))
        if (telemetry := tick.telemetry) and telemetry.is_fresh(telemetry.measured_s, 0.0):
            readings[telemetry.measured_s] = (
                telemetry.measured_s,
                *telemetry.position[:2],
                telemetry.rope_length_m,
            )
        height_m = tick.status.height_m
        touched |= bool(sightings) and height_m is not None and height_m < _FREE_ABOVE_M
        if not touched:
            for camera, sighting in _sightings(tick).items():
                sightings[camera].append(sighting)
    if recording.damage:
        notes += (f"{recording.damage}.",)
    if len(readings) < MIN_ROWS:
        raise InputError(f"{recording.path}: it has under {MIN_ROWS} readings from the drives")
    table = np.array(sorted(readings.values()))
    rows, gaps = longest_stretch(table[:, 0])
    time_s, *positions_m, rope_m = table[rows].T
    sent_s, *speeds_mps = np.array(commands).T
    seen_s, *load_m = _load_m([np.array(sorted(one)) for one in sightings.values()], time_s)
    axes = {}
    for index, axis in enumerate(AXES):
        position_m = Series(time_s, positions_m[index])
        axes[axis] = AxisLog(
            position_m=position_m,
            command_mps=_unsent(recording.mission, axis) or Series(sent_s, speeds_mps[index]),
            sway=Series(seen_s, load_m[index] - position_m.at(seen_s))
            if len(seen_s) >= MIN_ROWS
            else unseen,
        )
    return Log(axes=axes, rope_m=Series(time_s, rope_m), priors=_CALIBRATED, notes=(*notes, *gaps))


def _unsent(mission: Mission | None, axis: Axis) -> str:
    if mission and not mission.armed:
        return "this was a shadow run, so its commands were never sent"
    if mission and mission.rig.by_axis[axis].profile == "manual":
        return "this axis was driven by hand, so its commands were never sent"
    return ""


def _sightings(tick: Tick) -> dict[str, Sighting]:
    """The target's hole in each frame. The estimator gives only its identity and the heading."""
    boxes_px, estimate = tick.status.target_boxes_px, tick.status.estimate
    if not (boxes_px and estimate and tick.telemetry):
        return {}
    heading_rad = tick.telemetry.position[2] + estimate.sway[2]
    return {
        view.camera: (view.captured_s, *hole.position_m, heading_rad)
        for view in tick.observations
        for hole in view.holes
        if hole.box_px == boxes_px.get(view.camera)
    }


def _load_m(cameras: list[Floats], within_s: Floats) -> tuple[Floats, Floats, Floats]:
    """Times, and the spreader's x and y from the target, which is midway between the holes."""
    if len(cameras) != 2:
        return np.empty(0), np.empty(0), np.empty(0)
    first, second = cameras
    after = np.searchsorted(second[:, 0], first[:, 0] - 1e-9)
    gaps_s = np.diff(second[:, 0], prepend=-np.inf, append=np.inf)[after]
    inside = (within_s[0] <= first[:, 0]) & (first[:, 0] <= within_s[-1])
    time_s, x_m, y_m, heading_rad = first[(gaps_s <= _PAIR_WITHIN_S) & inside].T
    other_m = np.interp(time_s, second[:, 0], second[:, 1] + 1j * second[:, 2])
    load_m = -(x_m + 1j * y_m + other_m) / 2 * np.exp(1j * heading_rad)
    return time_s, load_m.real, load_m.imag
