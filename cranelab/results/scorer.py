"""Scores a run from the truth, as it goes."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from cranelab.control.limits import safe_height_m
from cranelab.core.containers import ContainerSize
from cranelab.core.crane import PICK_TOLERANCE_M, TWISTLOCK_REACH_M, Job
from cranelab.core.signals import Phase, Status, Tick
from cranelab.results.guard_scorer import GUARD_METRICS, GuardScorer
from cranelab.scenarios.expect import Outcome
from cranelab.sim.truth import Pose, Touch, Truth

_HELD_WITHIN_M = 0.1  # of the safe height
_HELD_FOR_S = 1.0  # every run is blind until its first frames arrive
_STOPPED_MPS = 0.005
_CLEAR_M = TWISTLOCK_REACH_M + 0.05  # feet this far above the target have left it
MAX_EVENTS = 2000
TOUCHDOWN = "touchdown"  # the detail of the contact that is scored


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    time_s: float
    kind: str  # phase, guard, contact, supervisor, injected or truncated
    name: str
    detail: str = ""


def corner_offsets_m(size: ContainerSize, spreader: Pose, target: Pose) -> list[list[float]]:
    """x and y of each twistlock from its hole."""
    corners_m = np.array([(*hole_m, 0.0) for hole_m in size.corner_holes_m])
    return (spreader.to_world(corners_m) - target.to_world(corners_m))[:, :2].tolist()


def corner_error_m(size: ContainerSize, spreader: Pose, target: Pose) -> float:
    return max(math.hypot(*offset_m) for offset_m in corner_offsets_m(size, spreader, target))


class Scorer:
    def __init__(self, job: Job, guard: GuardScorer | None = None) -> None:
        self._job, self._guard = job, guard
        self.now_s = -math.inf
        self.events: list[Event] = []
        self.overrides: Counter[str] = Counter()
        self._status: Status | None = None
        self._touchdown: Touch | None = None
        self._corner_error_m = math.nan
        self._collision: Touch | None = None
        self._height_m = self._lowest_m = math.inf
        self._lifted_m = 0.0
        self._attempts = self._interventions = 0
        self._stopped = self._on_target = False
        self._done_s: float | None = None
        self._waiting_since_s = math.inf

    def observe(self, tick: Tick, truth: Truth) -> None:
        self.now_s = tick.now_s
        for touch in truth.touches:
            self._note_touch(touch, truth)
        self._note_status(tick.status)
        if self._guard is not None:
            self._guard.observe(tick, truth)
        waiting = bool(tick.status.reason)
        self._waiting_since_s = min(self._waiting_since_s, tick.now_s) if waiting else math.inf
        self._height_m = truth.spreader.position_m[2] - self._job.top_m
        self._lowest_m = min(self._lowest_m, self._height_m)
        self._lifted_m = truth.target.position_m[2] - self._job.top_m
        if self._height_m - self._lifted_m > _CLEAR_M:
            self._on_target = False
        drives = tick.telemetry
        self._stopped = not drives or math.hypot(*drives.speed, drives.payout_mps) < _STOPPED_MPS

    @property
    def ended(self) -> bool:
        """After a fault it runs on until the drives stop, since they may yet hit something."""
        phase = self._status.phase if self._status else None
        faulted = phase is Phase.FAULT and self._stopped
        return self._collision is not None or phase is Phase.DONE or faulted

    def verdict(self) -> tuple[Outcome, str]:
        status = self._status or Status(phase=Phase.SEARCH)
        if self._collision:
            return "collision", f"{self._collision.what} at {self._collision.time_s:.2f} s"
        if status.phase is Phase.FAULT:
            return "fault", status.reason
        if self._touchdown:
            reason = f"touched down {1000 * self._corner_error_m:.1f} mm off at the worst twistlock"
            if status.phase is not Phase.DONE:
                reason += f"; time ran out in the {status.phase} phase, before the lift was done"
            return "landed" if self._corner_error_m <= PICK_TOLERANCE_M else "missed", reason
        waited = self.now_s - self._waiting_since_s >= _HELD_FOR_S
        # The guard allows no motion, not even up to the safe height.
        guarded = status.guard is not None and status.guard.state.stops
        if waited and (guarded or self._height_m >= safe_height_m(self._job) - _HELD_WITHIN_M):
            return "held", status.reason
        return "timeout", f"time ran out in the {status.phase} phase, {self._height_m:.2f} m up"

    def metrics(self) -> dict[str, float | None]:
        touch = self._touchdown
        metrics = {
            "corner_error_mm": 1000 * self._corner_error_m if touch else None,
            "time_s": round(touch.time_s, 6) if touch else None,
            "touchdown_speed_mps": touch.descent_mps if touch else None,
            "residual_sway_mm": 1000 * touch.swing_m if touch else None,
            "pick_time_s": self._done_s,
            "lifted_m": self._lifted_m,
            "lowest_height_m": self._lowest_m,
            "attempts": self._attempts,
            "supervisor_interventions": self._interventions,
            **(self._guard.metrics() if self._guard else dict.fromkeys(GUARD_METRICS)),
        }
        return {
            name: value if value is not None and math.isfinite(value) else None
            for name, value in metrics.items()
        }

    def _note_touch(self, touch: Touch, truth: Truth) -> None:
        # The pins close just before the feet bear, so contact can come in the lock phase.
        landing = self._status is not None and self._status.phase in (Phase.LAND, Phase.LOCK)
        # A landing excuses more touches only until the spreader has come clear again.
        planned = touch.on_target and (landing or self._on_target)
        self._on_target = self._on_target or planned
        detail = ""
        if not planned and self._collision is None:
            self._collision, detail = touch, "collision"
        elif planned and self._touchdown is None:
            self._touchdown, detail = touch, TOUCHDOWN
            self._corner_error_m = corner_error_m(self._job.container, touch.spreader, truth.target)
        self._log(touch.time_s, "contact", touch.what, detail, decisive=bool(detail))

    def _note_status(self, status: Status) -> None:
        before = self._status
        if before is None or (status.phase, status.reason) != (before.phase, before.reason):
            self._log(self.now_s, "phase", status.phase.value, status.reason)
        guard, guard_before = status.guard, before.guard if before else None
        if guard and (guard_before is None or guard.state is not guard_before.state):
            self._log(self.now_s, "guard", guard.state.value, guard.reason.removeprefix("guard: "))
        if status.phase is Phase.LAND and before and before.phase is not Phase.LAND:
            self._attempts += 1
        if status.phase is Phase.DONE and self._done_s is None:
            self._done_s = round(self.now_s, 6)
        self._interventions += bool(status.overrides)
        for rule in status.overrides:
            if not self.overrides[rule]:
                self._log(self.now_s, "supervisor", rule, "first time")
            self.overrides[rule] += 1
        self._status = status

    def _log(
        self, time_s: float, kind: str, name: str, detail: str = "", *, decisive: bool = False
    ) -> None:
        time_s = round(time_s, 6)
        if len(self.events) == MAX_EVENTS:
            note = "from here on, only a touchdown or a collision is listed"
            self.events.append(
                Event(time_s=time_s, kind="truncated", name="too many events", detail=note)
            )
        if len(self.events) < MAX_EVENTS or decisive:
            self.events.append(Event(time_s=time_s, kind=kind, name=name, detail=detail))
