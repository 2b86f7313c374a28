"""What the report marks along its time axis: phases, landings, aborts and changes."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from cranelab.core.reasons import Code, Reason
from cranelab.core.signals import GuardState, Phase, Tick
from cranelab.results.result import Result
from cranelab.scenarios.changes import Change

_ONE_GESTURE_S = 1.0  # a slider or a jog button sends several changes in each second
_BROKEN_OFF = {(Phase.LAND, Phase.DESCEND), (Phase.LAND, Phase.HOLD), (Phase.DESCEND, Phase.HOLD)}


@dataclass(slots=True)
class Span:
    name: str
    from_s: float
    to_s: float


@dataclass(frozen=True, slots=True)
class ChangeMark:
    time_s: float
    key: str
    text: str


class Crossing(NamedTuple):
    """A figure that is beyond its limit."""

    code: Code
    figure: str  # its name, which ends in the unit
    value: float
    limit: float


@dataclass(frozen=True, slots=True)
class Abort:
    time_s: float
    text: str
    crossing: Crossing | None


def phases(result: Result) -> list[Span]:
    """While the guard has the crane stopped, the phase is given as `guard`."""
    spans: list[Span] = []
    phase, stopped = "", False
    for event in result.events:
        phase = event.name if event.kind in ("phase", "truncated") else phase
        stopped = GuardState(event.name).stops if event.kind == "guard" else stopped
        name = "guard" if stopped and event.kind != "truncated" else phase
        if name and (not spans or spans[-1].name != name):
            if spans:
                spans[-1].to_s = event.time_s
            if event.kind == "truncated":
                break
            spans.append(Span(name, event.time_s, result.duration_s))
    return spans


def landings(result: Result) -> list[Span]:
    """A cycle's pick and set-down, without the lift and the travel between them."""
    if result.scenario.task != "cycle":
        return [Span("", 0.0, result.duration_s)]
    spans = phases(result)
    lift_s = next((one.from_s for one in spans if one.name == Phase.LIFT), result.duration_s)
    arrivals_s = [one.to_s for one in spans if one.name == Phase.TRAVEL and one.from_s >= lift_s]
    found = [Span("pick", 0.0, lift_s)]
    if arrivals_s and arrivals_s[-1] < result.duration_s:
        found.append(Span("set-down", arrivals_s[-1], result.duration_s))
    return found


def aborts(ticks: Iterable[Tick]) -> Iterator[Abort]:
    """Each descent that was broken off."""
    for before, tick in itertools.pairwise(ticks):
        if (before.status.phase, tick.status.phase) in _BROKEN_OFF:
            cause, text = tick.status.cause, tick.status.reason or "no reason was recorded"
            yield Abort(tick.now_s, text, _crossing(cause) if cause else None)


def _crossing(reason: Reason) -> Crossing | None:
    """A reason's `limit_mm`, for one, is the limit of its other figure in millimetres."""
    numbers = {
        name: value
        for name, value in reason.all_figures.items()
        if not isinstance(value, str) and math.isfinite(value)
    }
    for name, value in numbers.items():
        limit_name = f"limit_{name.rpartition('_')[2]}"
        if name != limit_name and limit_name in numbers:
            return Crossing(reason.code, name, value, numbers[limit_name])
    return None


def changes(result: Result) -> list[ChangeMark]:
    """Each with its values. A slider's drag is marked by its last, and a held jog by its first."""
    began = {event.detail for event in result.events if event.kind == "injected"}
    marks: list[ChangeMark] = []
    before: Change | None = None
    for index, change in enumerate(result.scenario.changes):
        if f"changes.{index}" not in began:
            continue
        mark = ChangeMark(change.at_s, change.label, change.description)
        if before is None or not _is_one_gesture(before, change):
            marks.append(mark)
        elif not change.jog:
            marks[-1] = mark
        before = change
    return marks


def _is_one_gesture(before: Change, change: Change) -> bool:
    if before.label != change.label or change.at_s - before.at_s >= _ONE_GESTURE_S:
        return False
    if change.jog or change.kick_mps or change.worker:
        return change.jog is not None and change.jog == before.jog
    return (before.params or {}).keys() == (change.params or {}).keys()
