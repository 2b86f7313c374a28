"""Scores a run from the truth, as it goes. Each contact is judged from geometry and the job."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cranelab.core.containers import ContainerSize
from cranelab.core.crane import (
    LIFT_HEIGHT_M,
    PICK_TOLERANCE_M,
    STACK_TOLERANCE_M,
    TWISTLOCK_REACH_M,
)
from cranelab.core.job import Leg
from cranelab.core.pose import Pose
from cranelab.core.signals import Phase, Tick
from cranelab.results.event_log import TOUCHDOWN, EventLog
from cranelab.results.guard_scorer import MOVING_MPS, GuardScorer
from cranelab.results.settling import CLEAR_M, Settling
from cranelab.scenarios.expect import Outcome
from cranelab.sim.truth import Touch, Truth

_STOPPED_MPS = 0.005
_MIN_LIFT_M = LIFT_HEIGHT_M / 2  # the rest is left to errors in the height
_LEFT_M = TWISTLOCK_REACH_M + CLEAR_M  # what has risen this far above its place has left it


def corner_offsets_m(size: ContainerSize, spreader: Pose, target: Pose) -> list[list[float]]:
    """x and y of each twistlock from its hole."""
    corners_m = np.array([(*hole_m, 0.0) for hole_m in size.corner_holes_m])
    return (spreader.to_world(corners_m) - target.to_world(corners_m))[:, :2].tolist()


def corner_error_m(size: ContainerSize, spreader: Pose, target: Pose) -> float:
    return max(math.hypot(*offset_m) for offset_m in corner_offsets_m(size, spreader, target))


class Offset(NamedTuple):
    """Of a landing from its target, each at the worst corner."""

    across_m: float
    along_m: float
    error_m: float

    @classmethod
    def between(cls, size: ContainerSize, landed: Pose, target: Pose) -> "Offset":
        cos, sin = math.cos(target.heading_rad), math.sin(target.heading_rad)
        offsets_m = corner_offsets_m(size, landed, target)
        return cls(
            max(abs(cos * x_m + sin * y_m) for x_m, y_m in offsets_m),
            max(abs(cos * y_m - sin * x_m) for x_m, y_m in offsets_m),
            max(math.hypot(*offset_m) for offset_m in offsets_m),
        )

    def is_within(self, *, carrying: bool) -> bool:
        if carrying:
            return self.across_m <= STACK_TOLERANCE_M[0] and self.along_m <= STACK_TOLERANCE_M[1]
        return self.error_m <= PICK_TOLERANCE_M

    def metrics(self, *, carrying: bool) -> dict[str, float | None]:
        sides = {"across_mm": 1000 * self.across_m, "along_mm": 1000 * self.along_m}
        return {"corner_error_mm": 1000 * self.error_m, **(sides if carrying else {})}


class Scorer(EventLog):
    """A spreader lands on its container, and a load on its base. All else is a collision."""

    def __init__(self, legs: Sequence[Leg], guard: GuardScorer | None = None) -> None:
        super().__init__(legs)
        self.guard = guard
        # Each is kept by whether it is the load's, as against the spreader's.
        self._touchdowns: dict[bool, tuple[Touch, Offset]] = {}
        self._is_resting = {False: self._landing.carrying, True: False}
        self._collision: Touch | None = None
        self._lifted_m = self._apart_m = 0.0
        self._travel_s: list[float] = []  # when the drives first and last moved
        self._travel_sway_m = math.nan
        on_its_way = legs[0].site.stacks if len(legs) > 1 else ()
        top_m = max([self._landing.neighbours_top_m, *(stack.top_m for stack in on_its_way)])
        self._settling = Settling(self._landing.container, top_m)

    def observe(self, tick: Tick, truth: Truth) -> None:
        for touch in truth.touches:
            self._note_touch(touch, truth)
        for by_load, (landed, target) in enumerate(
            ((truth.spreader, truth.target), truth.approach)
        ):
            if landed.position_m[2] - target.position_m[2] > _LEFT_M:
                self._is_resting[bool(by_load)] = False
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
        for by_load, (_, offset) in self._touchdowns.items():
            if not offset.is_within(carrying=by_load):
                found.setdefault("missed", self._unfinished(self._described(by_load)))
        return found | super().mishaps()

    def verdict(self) -> tuple[Outcome, str]:
        if mishaps := self.mishaps():
            return next(iter(mishaps.items()))
        if self._sets_down not in self._touchdowns:
            return self._without_contact()
        return "landed", self._unfinished(self._described(self._sets_down))

    def left_undone(self) -> str:
        if self._sets_down:
            return "" if self._apart_m > _MIN_LIFT_M else "the spreader had not left its load"
        return "" if self._lifted_m > _MIN_LIFT_M else "the container had not been lifted clear"

    def _observe_move(self, tick: Tick, truth: Truth) -> None:
        self._observe_travel(tick, truth)
        self._note(tick, truth.approach[0].position_m[2] - self._landing.top_m)
        if self.guard is not None:
            self.guard.observe(tick, truth)
        if truth.workers:
            self.moments.untold.discard("intrusion")
        self._note_states(
            tick.status,
            moving=truth.drives_mps > MOVING_MPS,
            intrusion=self.guard is not None and self.guard.intruded,
            touchdown=self._sets_down in self._touchdowns,
        )
        self._lifted_m = truth.target.position_m[2] - self._landing.top_m
        self._apart_m = truth.spreader.position_m[2] - truth.target.position_m[2]
        phase, drives = tick.status.phase, tick.telemetry
        stopped = not drives or math.hypot(*drives.speeds) < _STOPPED_MPS
        if self._collision or phase is Phase.DONE or (phase is Phase.FAULT and stopped):
            self.move_ended_s = tick.now_s

    def _observe_travel(self, tick: Tick, truth: Truth) -> None:
        if truth.base is None:  # only a load's travel is measured
            return
        if tick.status.phase is Phase.TRAVEL:
            if tick.telemetry and max(map(abs, tick.telemetry.speed[:2])) > MOVING_MPS / 5:
                self._travel_s = [*self._travel_s[:1], tick.now_s]
        elif self.status and self.status.phase is Phase.TRAVEL:
            self._travel_sway_m = truth.swing_m

    def _described(self, by_load: bool) -> str:
        across_mm, along_mm, error_mm = (1000 * off_m for off_m in self._touchdowns[by_load][1])
        if by_load:
            return f"set down {across_mm:.1f} mm off across and {along_mm:.1f} mm along"
        picked = f"touched down {error_mm:.1f} mm off at the worst twistlock"
        return f"at the pick, it {picked}" if self._sets_down else picked

    def _own_metrics(self) -> dict[str, float | None]:
        metrics: dict[str, float | None] = {"lifted_m": None if self._sets_down else self._lifted_m}
        if self._sets_down in self._touchdowns:
            touch, offset = self._touchdowns[self._sets_down]
            metrics |= offset.metrics(carrying=self._sets_down) | {
                "time_s": round(touch.time_s, 6),
                "touchdown_speed_mps": touch.descent_mps,
                "residual_sway_mm": 1000 * touch.swing_m,
            }
        if math.isfinite(self._travel_sway_m) and self._travel_s:
            metrics["travel_time_s"] = round(self._travel_s[-1] - self._travel_s[0], 6)
            metrics["travel_sway_mm"] = 1000 * self._travel_sway_m
        return {**metrics, **(self.guard.metrics() if self.guard else {})}

    def _note_touch(self, touch: Touch, truth: Truth) -> None:
        by_load, phase, detail = touch.by_load, self.status.phase if self.status else None, ""
        # The pins close just before the feet bear, so the first contact can come in a later phase.
        is_landing = phase in (Phase.LAND, Phase.UNLOCK if by_load else Phase.LOCK) or (
            phase is Phase.DONE and not by_load and self._sets_down not in self._touchdowns
        )
        # A landing excuses more touches only until what landed has come clear again.
        was_resting = self._is_resting[by_load]
        if touch.on_target and (is_landing or was_resting):
            self._is_resting[by_load] = True
            # Once the container has been lifted, only its own landing is scored.
            if (
                not was_resting
                and by_load == (truth.base is not None)
                and self._score(touch, truth)
            ):
                detail = TOUCHDOWN if by_load == self._sets_down else "pick"
        elif self._collision is None:
            self._collision, detail = touch, "collision"
        self.log(touch.time_s, "contact", touch.what, detail, decisive=bool(detail))

    def _score(self, touch: Touch, truth: Truth) -> bool:
        """A later try is scored in the first one's place if it is the first to miss."""
        by_load, first = touch.by_load, self._touchdowns.get(touch.by_load)
        offset = Offset.between(self._landing.container, touch.spreader, truth.approach[1])
        if first and (
            offset.is_within(carrying=by_load) or not first[1].is_within(carrying=by_load)
        ):
            return False
        self._touchdowns[by_load] = touch, offset
        return True
