"""Scores a run on a real crane. With no truth, it has only what the loop itself measured."""

import math

from cranelab.control.sequence import NOT_SEATED
from cranelab.core.crane import PICK_TOLERANCE_M, TWISTLOCK_REACH_M, Landing
from cranelab.core.signals import GuardState, Lock, Phase, Status, Tick
from cranelab.core.zones import from_load_m
from cranelab.results.event_log import TOUCHDOWN, EventLog
from cranelab.results.guard_scorer import COUNTED_STOPS, MOVING_MPS
from cranelab.scenarios.expect import Outcome

ESTIMATED = (
    *("corner_error_mm", "time_s", "touchdown_speed_mps", "residual_sway_mm"),
    *("lifted_m", "lowest_height_m", "closest_moving_m"),
)


class Estimates(EventLog):
    """Contact is taken to be where the twistlocks' points pass the castings' tops."""

    def __init__(self, job: Landing) -> None:
        super().__init__(job)
        self._at_the_rim: dict[str, float | None] = {}
        self._touchdown: dict[str, float | None] | None = None
        self._seated = False
        self._lifted_m, self._closest_m = 0.0, math.inf
        self._guard_stops: dict[str, float | None] = {}

    def observe(self, tick: Tick) -> None:
        status, drives, before = tick.status, tick.telemetry, self.status
        was_m = self._height_m
        self._count_stops(status, before)
        self._note(tick, status.height_m)
        moving = drives is None or math.hypot(*drives.speeds) > MOVING_MPS
        self._note_states(status, moving=moving, touchdown=self._touchdown is not None)
        if drives is None or status.height_m is None:
            return
        if status.height_m <= TWISTLOCK_REACH_M < was_m and math.isfinite(was_m):
            self._at_the_rim = _at_contact(tick)
        seated = all(drives.landed_pins)
        if self._touchdown is None and self._at_the_rim and (seated or status.reason == NOT_SEATED):
            self._touchdown, self._seated = self._at_the_rim, seated
            what = "all four pins pressed" if seated else "it did not seat"
            self.log(tick.now_s, "contact", what, TOUCHDOWN, decisive=True)
        self._lifted_m = max(status.height_m, 0.0) * drives.all_locks(Lock.LOCKED)
        if status.guard and math.hypot(*drives.speeds) > MOVING_MPS:
            half_m = self._job.container.half_extent_m
            gaps_m = (
                from_load_m(half_m, drives.position, one.position_m) for one in status.guard.people
            )
            self._closest_m = min([self._closest_m, *gaps_m])

    def verdict(self) -> tuple[Outcome, str]:
        outcome, reason = self._landing()
        if outcome != "missed" and self.status and self.status.phase is Phase.FAULT:
            return "fault", self.status.reason
        return outcome, reason

    def _landing(self) -> tuple[Outcome, str]:
        if self._touchdown is None:
            return self._without_contact()
        if not self._seated:
            return "missed", NOT_SEATED
        error_mm = self._touchdown["corner_error_mm"]
        if error_mm is None:
            return "landed", self._unfinished("it seated on all four pins, unseen by the cameras")
        reason = (
            f"it seated on all four pins, an estimated {error_mm:.1f} mm off at the worst twistlock"
        )
        return "landed" if error_mm <= 1000 * PICK_TOLERANCE_M else "missed", self._unfinished(
            reason
        )

    def _own_metrics(self) -> dict[str, float | None]:
        figures = {"lifted_m": self._lifted_m, "closest_moving_m": self._closest_m}
        return {**(self._touchdown or {}), **figures, **self._guard_stops}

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


def _at_contact(tick: Tick) -> dict[str, float | None]:
    assert tick.telemetry is not None
    estimate, error_m, swing_m = tick.status.estimate, tick.status.corner_error_m, None
    if estimate is not None:
        rates_m = (rate / estimate.frequency_radps[0] for rate in estimate.error_rate[:2])
        swing_m = math.hypot(*estimate.sway[:2], *rates_m)
    return {
        "corner_error_mm": None if error_m is None else 1000 * error_m,
        "time_s": round(tick.now_s, 6),
        "touchdown_speed_mps": tick.telemetry.payout_mps,
        "residual_sway_mm": None if swing_m is None else 1000 * swing_m,
    }
