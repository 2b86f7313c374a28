"""Where a replay departs from its recording."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from cranelab.core.axes import DOF_OF, SKEW
from cranelab.core.signals import Observation, Tick

MAX_SPANS = 50
_ONE_SPAN_WITHIN_S = 0.5


@dataclass(slots=True)
class Difference:
    signal: str
    unit: str
    ticks: int = 0
    spans_s: list[tuple[float, float]] = field(default_factory=list)
    largest: float | None = None
    first: str = ""  # the two values, where it first differed


def compare(pairs: Iterable[tuple[Tick, Tick]]) -> tuple[int, list[Difference]]:
    """The number of ticks, and each signal that is not just the same, earliest first."""
    found: dict[str, Difference] = {}
    count = 0
    for count, (then, now) in enumerate(pairs, 1):  # noqa: B007
        for signal, unit, old, new in _signals(then, now):
            still_nan = old != old and new != new
            if old != new and not still_nan:
                _note(found.setdefault(signal, Difference(signal, unit)), then.now_s, old, new)
    return count, list(found.values())


def _note(difference: Difference, now_s: float, old: object, new: object) -> None:
    difference.ticks += 1
    spans_s = difference.spans_s
    if spans_s and (now_s - spans_s[-1][1] < _ONE_SPAN_WITHIN_S or len(spans_s) == MAX_SPANS):
        spans_s[-1] = (spans_s[-1][0], now_s)
    else:
        spans_s.append((now_s, now_s))
    if isinstance(old, float) and isinstance(new, float):
        apart = math.inf if math.isnan(new - old) else abs(new - old)
        difference.largest = max(difference.largest or 0.0, apart)
        old, new = f"{old:z.4g}", f"{new:z.4g}"
    difference.first = difference.first or f"{old} became {new}"


def _signals(then: Tick, now: Tick) -> Iterator[tuple[str, str, object, object]]:
    yield "frames searched", "", len(then.observations), len(now.observations)
    for old, new in zip(then.observations, now.observations, strict=False):
        yield f"{old.camera} health", "", old.health, new.health
        yield f"{old.camera} found", "", len(old.holes + old.people), len(new.holes + new.people)
        yield f"{old.camera} places", "mm moved", 0.0, 1000 * _moved_m(old, new)
    yield "phase", "", then.status.phase, now.status.phase
    if then.status.guard and now.status.guard:
        yield "guard", "", then.status.guard.state, now.status.guard.state
    for axis, dof in DOF_OF.items():
        before, after = float(then.command.setpoint_of(axis)), float(now.command.setpoint_of(axis))
        yield f"{axis} command", "rad/s" if dof == SKEW else "m/s", before, after
    for name in ("lock", "alarm", "power") if then.rig else ("lock", "alarm"):  # for real drives
        yield f"{name} command", "", getattr(then.command, name), getattr(now.command, name)


def _moved_m(old: Observation, new: Observation) -> float:
    """The furthest that anything is from its nearest match."""
    before, after = (
        [one.position_m for one in it.holes] + [one.position_m[:2] for one in it.people]
        for it in (old, new)
    )
    fewer, more = sorted((before, after), key=len)
    return max((min(math.dist(one, other) for other in more) for one in fewer), default=0.0)
