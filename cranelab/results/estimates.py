"""Scores a run on a real crane. With no truth, it has only what the loop itself measured."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from cranelab.control.estimation.corner_error import across_and_along_m
from cranelab.core.crane import TWISTLOCK_REACH_M
from cranelab.core.job import Leg
from cranelab.core.reasons import Code
from cranelab.core.signals import GuardState, Lock, Phase, Status, Tick
from cranelab.core.zones import from_load_m
from cranelab.results.event_log import TOUCHDOWN, EventLog
from cranelab.results.guard_scorer import COUNTED_STOPS, MOVING_MPS
from cranelab.results.scorer import Offset
from cranelab.scenarios.expect import Outcome

ESTIMATED = (
    *("corner_error_mm", "across_mm", "along_mm", "time_s", "touchdown_speed_mps"),
    *("residual_sway_mm", "lifted_m", "lowest_height_m", "closest_moving_m"),
)
_ABOUT_TO_STAND_M = 0.015


class _Touchdown(NamedTuple):
    offset: Offset | None  # None if the cameras did not see it
    metrics: dict[str, float | None]
    failure: str = ""


class Estimates(EventLog):
    """Contact is taken to be where the twistlocks' points, or the load, reach the castings."""

    def __init__(self, legs: Sequence[Leg]) -> None:
        super().__init__(legs)
        self._carrying = self._landing.carrying
        self._at_the_rim: _Touchdown | None = None
        self._touchdowns: dict[bool, _Touchdown] = {}  # by whether it is the load's
        self._lifted_m, self._closest_m = 0.0, math.inf
        self._guard_stops: dict[str, float | None] = {}

    def observe(self, tick: Tick) -> None:
        status, drives, before = tick.status, tick.telemetry, self.status
        was_m = self._height_m
        self._count_stops(status, before)
        self._note(tick, status.height_m)
        moving = drives is None or math.hypot(*drives.speeds) > MOVING_MPS
        self._note_states(status, moving=moving, touchdown=self._sets_down in self._touchdowns)
        if drives is None or status.height_m is None:
            return
        if status.phase is Phase.TRAVEL and drives.all_locks(Lock.LOCKED):
            self._carrying, self._at_the_rim = True, None
        if self._carrying:  # a base that is higher than planned ends the estimates sooner
            is_contact = (
                status.phase is Phase.LAND and was_m > _ABOUT_TO_STAND_M and bool(status.estimate)
            )
            seated = status.phase in (Phase.UNLOCK, Phase.DONE)
        else:
            is_contact = status.height_m <= TWISTLOCK_REACH_M < was_m < math.inf
            seated = all(drives.landed_pins)
        if is_contact:
            self._at_the_rim = self._at_contact(tick)
        failed = status.cause and status.cause.code in (Code.NOT_SEATED, Code.NOT_STANDING)
        if self._carrying not in self._touchdowns and self._at_the_rim and (seated or failed):
            failure = "" if seated else status.reason
            self._touchdowns[self._carrying] = self._at_the_rim._replace(failure=failure)
            what = "the ropes went slack" if self._carrying else "all four pins pressed"
            detail = TOUCHDOWN if self._carrying == self._sets_down else "pick"
            self.log(
                tick.now_s, "contact", what if seated else "it did not seat", detail, decisive=True
            )
        self._lifted_m = max(status.height_m, 0.0) if drives.all_locks(Lock.LOCKED) else 0.0
        if status.guard and moving:
            half_m = self._landing.container.half_extent_m
            gaps_m = (
                from_load_m(half_m, drives.position, one.position_m) for one in status.guard.people
            )
            self._closest_m = min([self._closest_m, *gaps_m])

    def verdict(self) -> tuple[Outcome, str]:
        for carrying, (offset, _, failure) in self._touchdowns.items():
            if failure or (offset and not offset.is_within(carrying=carrying)):
                return "missed", failure or self._described(carrying)
        if self.status and self.status.phase is Phase.FAULT:
            return "fault", self.status.reason
        if self._sets_down not in self._touchdowns:
            return self._without_contact()
        return "landed", self._described(self._sets_down)

    def _described(self, carrying: bool) -> str:
        offset, off = self._touchdowns[carrying].offset, "unseen by the cameras"
        if offset and carrying:
            across_mm, along_mm = 1000 * offset.across_m, 1000 * offset.along_m
            off = f"an estimated {across_mm:.1f} mm off across and {along_mm:.1f} mm along"
        elif offset:
            off = f"an estimated {1000 * offset.error_m:.1f} mm off at the worst twistlock"
        what = "the load came to stand" if carrying else "it seated on all four pins"
        return self._unfinished(f"{what}, {off}")

    def _own_metrics(self) -> dict[str, float | None]:
        last = self._touchdowns.get(self._sets_down)
        lifted_m = None if self._sets_down else self._lifted_m
        figures = {"lifted_m": lifted_m, "closest_moving_m": self._closest_m}
        return {**(last.metrics if last else {}), **figures, **self._guard_stops}

    def _count_stops(self, status: Status, before: Status | None) -> None:
        if status.guard is None:
            return
        state, was = status.guard.state, before.guard.state if before and before.guard else None
        new = state in COUNTED_STOPS and was not in COUNTED_STOPS
        for name, counts in (
            ("guard_stops", new),
            ("blind_stops", new and state is GuardState.BLIND),
        ):
            self._guard_stops[name] = (self._guard_stops.get(name) or 0) + counts

    def _at_contact(self, tick: Tick) -> _Touchdown:
        assert tick.telemetry is not None
        metrics: dict[str, float | None] = {
            "time_s": round(tick.now_s, 6),
            "touchdown_speed_mps": tick.telemetry.payout_mps,
        }
        if (estimate := tick.status.estimate) is None:
            return _Touchdown(None, metrics)
        across_m, along_m = across_and_along_m(self._landing.container, estimate.error)
        offset = Offset(across_m, along_m, math.hypot(across_m, along_m))
        rates_m = (rate / estimate.frequency_radps[0] for rate in estimate.error_rate[:2])
        metrics["residual_sway_mm"] = 1000 * math.hypot(*estimate.sway[:2], *rates_m)
        return _Touchdown(offset, metrics | offset.metrics(carrying=self._carrying))
