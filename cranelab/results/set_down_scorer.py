"""Scores a move that ends with its load on another container."""

import math
from dataclasses import replace

from cranelab.core.crane import STACK_TOLERANCE_M, Landing
from cranelab.core.signals import Phase, Tick
from cranelab.core.units import Vec3
from cranelab.results.event_log import TOUCHDOWN
from cranelab.results.guard_scorer import MOVING_MPS, GuardScorer
from cranelab.results.scorer import LEFT_M, MIN_LIFT_M, Scorer, corner_offsets_m
from cranelab.sim.truth import Pose, Touch, Truth


class SetDownScorer(Scorer):
    def __init__(
        self, job: Landing, guard: GuardScorer | None = None, highest_m: float = 0.0
    ) -> None:
        super().__init__(job, guard, highest_m)
        self._on_target = job.carrying
        self._set_down: Touch | None = None
        self._on_base = self._has_left = False
        self._off_m = (math.nan,) * 3  # across, along, and both, at the worst corner
        self._travel_s: list[float] = []  # when the drives first and last moved
        self._travel_sway_m = math.nan

    def observe(self, tick: Tick, truth: Truth) -> None:
        was_travelling = self.status is not None and self.status.phase is Phase.TRAVEL
        super().observe(tick, truth)
        load, base = truth.approach
        if load.position_m[2] - base.position_m[2] > LEFT_M:
            self._on_base = False
        if tick.status.phase is Phase.TRAVEL and tick.telemetry:
            if max(map(abs, tick.telemetry.speed[:2])) > MOVING_MPS / 5:
                self._travel_s = [*self._travel_s[:1], tick.now_s]
        elif was_travelling:
            self._travel_sway_m = truth.swing_m

    def left_undone(self) -> str:
        return "" if self._has_left else "the spreader had not left its load"

    def _observe_move(self, tick: Tick, truth: Truth) -> None:
        super()._observe_move(tick, truth)
        apart_m = truth.spreader.position_m[2] - truth.target.position_m[2]
        self._has_left = apart_m > MIN_LIFT_M

    @property
    def _touched_down(self) -> bool:
        return self._set_down is not None

    def _landings(self) -> list[tuple[bool, str]]:
        landings = [(within, f"at the pick, it {why}") for within, why in super()._landings()]
        if self._set_down:
            across_mm, along_mm, _ = (1000 * off_m for off_m in self._off_m)
            reason = f"set down {across_mm:.1f} mm off across and {along_mm:.1f} mm along"
            landings.append((_is_within(self._off_m), reason))
        return landings

    def _own_metrics(self) -> dict[str, float | None]:
        metrics = super()._own_metrics() | dict.fromkeys(self._at_contact(None, math.nan))
        metrics["lifted_m"] = None
        if self._set_down:
            across_m, along_m, worst_m = self._off_m
            metrics |= self._at_contact(self._set_down, worst_m)
            metrics |= {"across_mm": 1000 * across_m, "along_mm": 1000 * along_m}
        if math.isfinite(self._travel_sway_m) and self._travel_s:
            metrics["travel_time_s"] = round(self._travel_s[-1] - self._travel_s[0], 6)
            metrics["travel_sway_mm"] = 1000 * self._travel_sway_m
        return metrics

    def _note_touch(self, touch: Touch, truth: Truth) -> None:
        phase = self.status.phase if self.status else None
        planned = phase in (Phase.LAND, Phase.UNLOCK) or self._on_base
        if not (touch.by_load and touch.on_target and planned):
            by_spreader = replace(touch, on_target=touch.on_target and not touch.by_load)
            self._note_spreaders_touch(by_spreader, truth, "pick", scored=truth.base is None)
            return
        detail = ""
        if truth.base and not self._on_base:
            off_m = self._off_base_m(touch, truth.base)
            if self._set_down is None or (_is_within(self._off_m) and not _is_within(off_m)):
                self._set_down, self._off_m, detail = touch, off_m, TOUCHDOWN
        self._on_base = True
        self.log(touch.time_s, "contact", touch.what, detail, decisive=bool(detail))

    def _off_base_m(self, touch: Touch, base: Pose) -> Vec3:
        cos, sin = math.cos(base.heading_rad), math.sin(base.heading_rad)
        offsets_m = corner_offsets_m(self._job.container, touch.spreader, base)
        return (
            max(abs(cos * x_m + sin * y_m) for x_m, y_m in offsets_m),
            max(abs(cos * y_m - sin * x_m) for x_m, y_m in offsets_m),
            max(math.hypot(*offset_m) for offset_m in offsets_m),
        )


def _is_within(off_m: Vec3) -> bool:
    return off_m[0] <= STACK_TOLERANCE_M[0] and off_m[1] <= STACK_TOLERANCE_M[1]
