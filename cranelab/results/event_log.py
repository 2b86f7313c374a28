"""What the autopilot did in a run, which needs no truth to tell."""

import logging
import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from cranelab.core.job import Leg
from cranelab.core.reasons import Reason
from cranelab.core.signals import GuardState, Phase, Status, Tick
from cranelab.results.moments import Moments
from cranelab.scenarios.expect import Expect, Outcome

MAX_EVENTS = 2000
TOUCHDOWN = "touchdown"  # the detail of a contact that is scored; the last one stands
_HELD_WITHIN_M = 0.1  # of the safe height
_HELD_FOR_S = 1.0  # every run is blind until its first frames arrive
_AS_EVENTS = {
    GuardState.CLEAR: "clear",
    GuardState.WARNING: "slow",
    GuardState.DANGER: "stop",
    GuardState.BLIND: "stop",
}

_log = logging.getLogger(__name__)

Figures = dict[str, float | str | None]


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    time_s: float
    kind: str  # phase, guard, contact, supervisor, injected, rig or truncated
    name: str
    detail: str = ""
    code: str | None = None  # of its reason, if it has one
    figures: Figures = field(default_factory=dict)


def stored_figures(reason: Reason | None) -> Figures:
    """JSON has no infinity, so such a figure is null."""
    return {
        name: value if isinstance(value, str) else float(value) if math.isfinite(value) else None
        for name, value in (reason.all_figures if reason else {}).items()
    }


class EventLog(ABC):
    def __init__(self, legs: Sequence[Leg]) -> None:
        self._landing, self._sets_down = legs[0].landing, legs[-1].landing.carrying
        self.now_s = -math.inf
        self.events: list[Event] = []
        self.moments = Moments()
        self.overrides: Counter[str] = Counter()
        self.status: Status | None = None
        self._height_m = self._lowest_m = math.inf
        self._attempts = self._interventions = 0
        self._done_s: float | None = None
        self.move_ended_s = math.inf  # from then on, only what the load hits is judged
        self._waiting_since_s = math.inf

    @abstractmethod
    def verdict(self) -> tuple[Outcome, str]: ...

    @abstractmethod
    def _own_metrics(self) -> dict[str, float | None]: ...

    def mishaps(self) -> dict[Outcome, str]:
        """Each that happened, the gravest first, with its reason. One does not undo another."""
        if self.status and self.status.phase is Phase.FAULT:
            return {"fault": self.status.reason}
        return {}

    def left_undone(self) -> str:
        """What the truth shows to be missing from a move that was reported as done."""
        return ""

    def metrics(self) -> dict[str, float | None]:
        metrics = dict.fromkeys(Expect.metric_names()) | self._own_metrics()
        metrics |= {
            "pick_time_s": self._done_s,
            "lowest_height_m": self._lowest_m,
            "attempts": self._attempts,
            "supervisor_interventions": self._interventions,
        }
        return {
            name: value if value is not None and math.isfinite(value) else None
            for name, value in metrics.items()
        }

    def log(
        self,
        time_s: float,
        kind: str,
        name: str,
        detail: str = "",
        *,
        reason: Reason | None = None,
        decisive: bool = False,
    ) -> None:
        time_s = round(time_s, 6)
        if len(self.events) == MAX_EVENTS:
            note = "from here on, only a touchdown or a collision is listed"
            self.events.append(
                Event(time_s=time_s, kind="truncated", name="too many events", detail=note)
            )
        if len(self.events) < MAX_EVENTS or decisive:
            _log.info("%.2f s %s %s%s", time_s, kind, name, f": {detail}" if detail else "")
            code, figures = reason.code.value if reason else None, stored_figures(reason)
            self.events.append(
                Event(
                    time_s=time_s, kind=kind, name=name, detail=detail, code=code, figures=figures
                )
            )

    def _note(self, tick: Tick, height_m: float | None) -> None:
        self.now_s, status, before = tick.now_s, tick.status, self.status
        if status.is_news_after(before):
            self.log(self.now_s, "phase", status.phase.value, status.reason, reason=status.cause)
        guard, guard_before = status.guard, before.guard if before else None
        if guard and (guard_before is None or guard.state is not guard_before.state):
            detail = guard.reason.removeprefix("guard: ")
            self.log(self.now_s, "guard", guard.state.value, detail, reason=guard.cause)
        if status.phase is Phase.LAND and before and before.phase is not Phase.LAND:
            self._attempts += 1
        if status.phase is Phase.DONE and self._done_s is None:
            self._done_s = round(self.now_s, 6)
        self._interventions += bool(status.overrides)
        for rule in status.overrides:
            if not self.overrides[rule]:
                self.log(self.now_s, "supervisor", rule, "first time")
            self.overrides[rule] += 1
        self.status = status
        is_held = status.cause is not None and status.cause.code.severity.holds
        self._waiting_since_s = min(self._waiting_since_s, self.now_s) if is_held else math.inf
        if height_m is not None:
            self._height_m, self._lowest_m = height_m, min(self._lowest_m, height_m)

    def _note_states(self, status: Status, *, moving: bool, **others: bool) -> None:
        holding = {name for name, holds in others.items() if holds}
        holding |= {status.phase.value, "moving" if moving else "still"}
        if status.guard:
            self.moments.untold -= {"stop", "slow", "clear"}
        if status.guard and status.guard.state in _AS_EVENTS:
            holding.add(_AS_EVENTS[status.guard.state])
        self.moments.note(self.now_s, holding)

    def _unfinished(self, reason: str) -> str:
        """A touchdown's reason, with what kept the move from being done."""
        if self.status is None or self.status.phase is Phase.DONE:
            return reason
        if self.status.phase is Phase.FAULT:
            return f"{reason}; then a fault: {self.status.reason}"
        ran_out = f"time ran out in the {self.status.phase} phase, before the move was done"
        return "; ".join(filter(None, (reason, ran_out, self.status.reason)))

    def _without_contact(self) -> tuple[Outcome, str]:
        status = self.status or Status(phase=Phase.SEARCH)
        waited = self.now_s - self._waiting_since_s >= _HELD_FOR_S
        # The guard and the interlock allow no motion, not even up to the safe height.
        stopped = status.halted or (status.guard is not None and status.guard.state.stops)
        if waited and (stopped or self._height_m >= self._landing.safe_height_m - _HELD_WITHIN_M):
            return "held", status.reason
        if status.phase is Phase.DONE:
            return "timeout", f"the move ended {self._height_m:.2f} m up, with no touchdown"
        ran_out = f"time ran out in the {status.phase} phase, {self._height_m:.2f} m up"
        return "timeout", "; ".join(filter(None, (ran_out, status.reason)))
