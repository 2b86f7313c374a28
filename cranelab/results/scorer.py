"""Scores a run from the truth, as it goes."""

import math

import numpy as np

from cranelab.core.containers import ContainerSize
from cranelab.core.crane import PICK_TOLERANCE_M, TWISTLOCK_REACH_M, Job
from cranelab.core.signals import Phase, Tick
from cranelab.results.chronicle import TOUCHDOWN, Chronicle
from cranelab.results.guard_scorer import MOVING_MPS, GuardScorer
from cranelab.scenarios.expect import Outcome
from cranelab.sim.truth import Pose, Touch, Truth

_STOPPED_MPS = 0.005
_CLEAR_M = TWISTLOCK_REACH_M + 0.05  # feet this far above the target have left it


def corner_offsets_m(size: ContainerSize, spreader: Pose, target: Pose) -> list[list[float]]:
    """x and y of each twistlock from its hole."""
    corners_m = np.array([(*hole_m, 0.0) for hole_m in size.corner_holes_m])
    return (spreader.to_world(corners_m) - target.to_world(corners_m))[:, :2].tolist()


def corner_error_m(size: ContainerSize, spreader: Pose, target: Pose) -> float:
    return max(math.hypot(*offset_m) for offset_m in corner_offsets_m(size, spreader, target))


class Scorer(Chronicle):
    def __init__(self, job: Job, guard: GuardScorer | None = None) -> None:
        super().__init__(job)
        self.guard = guard
        self._touchdown: Touch | None = None
        self._corner_error_m = math.nan
        self._collision: Touch | None = None
        self._lifted_m = 0.0
        self._stopped = self._on_target = False

    def observe(self, tick: Tick, truth: Truth) -> None:
        for touch in truth.touches:
            self._note_touch(touch, truth)
        self._note(tick, truth.approach[0].position_m[2] - self._job.top_m)
        if self.guard is not None:
            self.guard.observe(tick, truth)
        if truth.workers:
            self.moments.untold.discard("intrusion")
        self._note_states(
            tick.status,
            moving=truth.drives_mps > MOVING_MPS,
            intrusion=self.guard is not None and self.guard.intruded,
            touchdown=self._touched_down,
        )
        self._lifted_m = truth.target.position_m[2] - self._job.top_m
        if truth.spreader.position_m[2] - truth.target.position_m[2] > _CLEAR_M:
            self._on_target = False
        drives = tick.telemetry
        self._stopped = not drives or math.hypot(*drives.speeds) < _STOPPED_MPS

    @property
    def ended(self) -> bool:
        """After a fault it runs on until the drives stop, since they may yet hit something."""
        phase = self.status.phase if self.status else None
        faulted = phase is Phase.FAULT and self._stopped
        return self._collision is not None or phase is Phase.DONE or faulted

    @property
    def _touched_down(self) -> bool:
        return self._touchdown is not None

    def verdict(self) -> tuple[Outcome, str]:
        if self._collision:
            return "collision", f"{self._collision.what} at {self._collision.time_s:.2f} s"
        if self.status and self.status.phase is Phase.FAULT:
            return "fault", self.status.reason
        if self._touchdown is None:
            return self._without_contact()
        reason = f"touched down {1000 * self._corner_error_m:.1f} mm off at the worst twistlock"
        within = self._corner_error_m <= PICK_TOLERANCE_M
        return "landed" if within else "missed", self._unfinished(reason)

    def _own_metrics(self) -> dict[str, float | None]:
        metrics = self._at_contact(self._touchdown, self._corner_error_m)
        return {
            **metrics,
            "lifted_m": self._lifted_m,
            **(self.guard.metrics() if self.guard else {}),
        }

    @staticmethod
    def _at_contact(touch: Touch | None, error_m: float) -> dict[str, float | None]:
        return {
            "corner_error_mm": 1000 * error_m if touch else None,
            "time_s": round(touch.time_s, 6) if touch else None,
            "touchdown_speed_mps": touch.descent_mps if touch else None,
            "residual_sway_mm": 1000 * touch.swing_m if touch else None,
        }

    def _note_touch(self, touch: Touch, truth: Truth) -> None:
        self._note_spreaders_touch(touch, truth, TOUCHDOWN, scored=True)

    def _note_spreaders_touch(
        self, touch: Touch, truth: Truth, detail: str, *, scored: bool
    ) -> None:
        # The pins close just before the feet bear, so contact can come in the lock phase.
        landing = self.status is not None and self.status.phase in (
            Phase.LAND,
            Phase.LOCK,
            Phase.DONE,
        )
        # A landing excuses more touches only until the spreader has come clear again.
        planned = touch.on_target and (landing or self._on_target)
        self._on_target = self._on_target or planned
        if not planned and self._collision is None:
            self._collision, detail = touch, "collision"
        elif planned and scored and self._touchdown is None:
            self._touchdown = touch
            self._corner_error_m = corner_error_m(self._job.container, touch.spreader, truth.target)
        else:
            detail = ""
        self.log(touch.time_s, "contact", touch.what, detail, decisive=bool(detail))
