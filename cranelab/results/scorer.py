"""Scores a run from the truth, as it goes."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from cranelab.control.limits import safe_height_m
from cranelab.core.containers import ContainerSize
from cranelab.core.crane import PICK_TOLERANCE_M, Job
from cranelab.core.signals import Phase, Status, Tick
from cranelab.scenarios.expect import Outcome
from cranelab.sim.truth import Pose, Touch, Truth

_HELD_WITHIN_M = 0.1  # of the safe height
_STOPPED_MPS = 0.005
MAX_EVENTS = 2000


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    time_s: float
    kind: str  # phase, contact, supervisor or injected
    name: str
    detail: str = ""


def corner_offsets_m(size: ContainerSize, spreader: Pose, target: Pose) -> list[list[float]]:
    """x and y of each twistlock from its hole."""
    corners_m = np.array([(*hole_m, 0.0) for hole_m in size.corner_holes_m])
    return (spreader.to_world(corners_m) - target.to_world(corners_m))[:, :2].tolist()


def corner_error_m(size: ContainerSize, spreader: Pose, target: Pose) -> float:
    return max(math.hypot(*offset_m) for offset_m in corner_offsets_m(size, spreader, target))


class Scorer:
    def __init__(self, job: Job) -> None:
        self._job = job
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
        self._stopped = False

    def observe(self, tick: Tick, truth: Truth) -> None:
        self.now_s = tick.now_s
        for touch in truth.touches:
            self._note_touch(touch, truth)
        self._note_status(tick.status)
        self._height_m = truth.spreader.position_m[2] - self._job.top_m
        self._lowest_m = min(self._lowest_m, self._height_m)
        self._lifted_m = truth.target.position_m[2] - self._job.top_m
        drives = tick.telemetry
        self._stopped = not drives or math.hypot(*drives.speed, drives.payout_mps) < _STOPPED_MPS

    @property
    def ended(self) -> bool:
        """After a fault it runs on until the drives have stopped, since they may yet hit something."""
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
        if status.reason and self._height_m >= safe_height_m(self._job) - _HELD_WITHIN_M:
            return "held", status.reason
        return "timeout", f"time ran out in the {status.phase} phase, {self._height_m:.2f} m up"

    def metrics(self) -> dict[str, float | None]:
        touch = self._touchdown
        done = self._status is not None and self._status.phase is Phase.DONE
        return {
            "corner_error_mm": touch and 1000 * self._corner_error_m,
            "time_s": touch and round(touch.time_s, 6),
            "touchdown_speed_mps": touch and touch.descent_mps,
            "residual_sway_mm": touch and 1000 * touch.swing_m,
            "pick_time_s": round(self.now_s, 6) if done else None,
            "lifted_m": self._lifted_m,
            "lowest_height_m": self._lowest_m if self._status else None,
            "attempts": self._attempts,
            "supervisor_interventions": self._interventions,
        }

    def _note_touch(self, touch: Touch, truth: Truth) -> None:
        # The pins close just before the feet bear, so contact can come in the lock phase.
        landing = self._status is not None and self._status.phase in (Phase.LAND, Phase.LOCK)
        if not touch.on_target or not (landing or self._touchdown):
            self._collision = self._collision or touch
        elif self._touchdown is None:
            self._touchdown = touch
            self._corner_error_m = corner_error_m(self._job.container, touch.spreader, truth.target)
        self._log(touch.time_s, "contact", touch.what)

    def _note_status(self, status: Status) -> None:
        before = self._status
        if before is None or (status.phase, status.reason) != (before.phase, before.reason):
            self._log(self.now_s, "phase", status.phase.value, status.reason)
        if status.phase is Phase.LAND and before and before.phase is not Phase.LAND:
            self._attempts += 1
        self._interventions += bool(status.overrides)
        for rule in status.overrides:
            if not self.overrides[rule]:
                self._log(self.now_s, "supervisor", rule, "first time")
            self.overrides[rule] += 1
        self._status = status

    def _log(self, time_s: float, kind: str, name: str, detail: str = "") -> None:
        if len(self.events) < MAX_EVENTS:
            self.events.append(Event(time_s=round(time_s, 6), kind=kind, name=name, detail=detail))
