"""Scores a run from the truth, as it goes."""

import math

import numpy as np

from cranelab.control.sequence import LIFT_HEIGHT_M
from cranelab.core.containers import ContainerSize
from cranelab.core.crane import PICK_TOLERANCE_M, TWISTLOCK_REACH_M, Landing
from cranelab.core.signals import Phase, Tick
from cranelab.results.event_log import TOUCHDOWN, EventLog
from cranelab.results.guard_scorer import MOVING_MPS, GuardScorer
from cranelab.results.settling import CLEAR_M, Settling
from cranelab.scenarios.expect import Outcome
from cranelab.sim.truth import Pose, Touch, Truth

_STOPPED_MPS = 0.005
MIN_LIFT_M = LIFT_HEIGHT_M / 2  # the rest is left to errors in the height
LEFT_M = TWISTLOCK_REACH_M + CLEAR_M  # what has risen this far above its place has left it


def corner_offsets_m(size: ContainerSize, spreader: Pose, target: Pose) -> list[list[float]]:
    """x and y of each twistlock from its hole."""
    corners_m = np.array([(*hole_m, 0.0) for hole_m in size.corner_holes_m])
    return (spreader.to_world(corners_m) - target.to_world(corners_m))[:, :2].tolist()


def corner_error_m(size: ContainerSize, spreader: Pose, target: Pose) -> float:
    return max(math.hypot(*offset_m) for offset_m in corner_offsets_m(size, spreader, target))


class Scorer(EventLog):
    def __init__(
        self, job: Landing, guard: GuardScorer | None = None, highest_m: float = 0.0
    ) -> None:
        """`highest_m` is the top of the stacks on its way, if it travels."""
        super().__init__(job)
        self.guard = guard
        self._touchdown: Touch | None = None
        self._corner_error_m = math.nan
        self._collision: Touch | None = None
        self._lifted_m = 0.0
        self._on_target = False
        self._settling = Settling(job.container, max(job.neighbours_top_m, highest_m))

    def observe(self, tick: Tick, truth: Truth) -> None:
        for touch in truth.touches:
            self._note_touch(touch, truth)
        if truth.spreader.position_m[2] - truth.target.position_m[2] > LEFT_M:
            self._on_target = False
        if not self.move_ended:
            self._observe_move(tick, truth)
        if self.move_ended:
            self.now_s = tick.now_s
            self._settling.observe(tick.now_s, truth)

    @property
    def move_ended(self) -> bool:
        """In a collision, with the move done, or in a fault with the drives stopped."""
        return math.isfinite(self.move_ended_s)

    @property
    def ended(self) -> bool:
        """The load swings on after the move, and may yet hit something."""
        return self._collision is not None or self._settling.is_over

    def mishaps(self) -> dict[Outcome, str]:
        found: dict[Outcome, str] = {}
        if hit := self._collision:
            found["collision"] = f"{hit.what} at {hit.time_s:.2f} s"
            if hit.time_s >= self.move_ended_s:
                found["collision"] += f", {hit.time_s - self.move_ended_s:.2f} s after the move"
        for within, reason in self._landings():
            if not within:
                found.setdefault("missed", self._unfinished(reason))
        return found | super().mishaps()

    def verdict(self) -> tuple[Outcome, str]:
        if mishaps := self.mishaps():
            return next(iter(mishaps.items()))
        if not self._touched_down:
            return self._without_contact()
        return "landed", self._unfinished(self._landings()[-1][1])

    def left_undone(self) -> str:
        return "" if self._lifted_m > MIN_LIFT_M else "the container had not been lifted clear"

    def _observe_move(self, tick: Tick, truth: Truth) -> None:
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
        phase, drives = tick.status.phase, tick.telemetry
        stopped = not drives or math.hypot(*drives.speeds) < _STOPPED_MPS
        if self._collision or phase is Phase.DONE or (phase is Phase.FAULT and stopped):
            self.move_ended_s = tick.now_s

    @property
    def _touched_down(self) -> bool:
        return self._touchdown is not None

    def _landings(self) -> list[tuple[bool, str]]:
        """Of each landing so far: whether it was within its tolerance, and how far off it was."""
        if self._touchdown is None:
            return []
        reason = f"touched down {1000 * self._corner_error_m:.1f} mm off at the worst twistlock"
        return [(self._corner_error_m <= PICK_TOLERANCE_M, reason)]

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
        phase = self.status.phase if self.status else None
        # The pins close just before the feet bear, so the first contact can come in a later phase.
        landing = phase in (Phase.LAND, Phase.LOCK) or (
            phase is Phase.DONE and not self._touched_down
        )
        # A landing excuses more touches only until the spreader has come clear again.
        planned = touch.on_target and (landing or self._on_target)
        arrives = planned and scored and not self._on_target
        self._on_target = self._on_target or planned
        error_m = corner_error_m(self._job.container, touch.spreader, truth.target)
        # A later try is scored in the first one's place if it is the first to miss.
        first_miss = self._corner_error_m <= PICK_TOLERANCE_M < error_m
        if not planned and self._collision is None:
            self._collision, detail = touch, "collision"
        elif arrives and (self._touchdown is None or first_miss):
            self._touchdown, self._corner_error_m = touch, error_m
        else:
            detail = ""
        self.log(touch.time_s, "contact", touch.what, detail, decisive=bool(detail))
