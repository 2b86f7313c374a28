"""Scores a move that ends with its load on another container."""

import math
from dataclasses import replace

from cranelab.core.crane import PICK_TOLERANCE_M, STACK_TOLERANCE_M, Job
from cranelab.core.signals import Phase, Tick
from cranelab.results.chronicle import TOUCHDOWN
from cranelab.results.guard_scorer import MOVING_MPS, GuardScorer
from cranelab.results.scorer import Scorer, corner_offsets_m
from cranelab.scenarios.expect import Outcome
from cranelab.sim.truth import Touch, Truth


class SetDownScorer(Scorer):
    def __init__(self, job: Job, guard: GuardScorer | None = None) -> None:
        super().__init__(job, guard)
        self._on_target = job.carrying
        self._set_down: Touch | None = None
        self._off_m = (math.nan,) * 3  # across, along, and both, at the worst corner
        self._travel_s: list[float] = []  # when the drives first and last moved
        self._travel_sway_m = math.nan

    def observe(self, tick: Tick, truth: Truth) -> None:
        was_travelling = self.status is not None and self.status.phase is Phase.TRAVEL
        super().observe(tick, truth)
        if tick.status.phase is Phase.TRAVEL and tick.telemetry:
            if max(map(abs, tick.telemetry.speed[:2])) > MOVING_MPS / 5:
                self._travel_s = [*self._travel_s[:1], tick.now_s]
        elif was_travelling:
            self._travel_sway_m = truth.swing_m

    @property
    def _touched_down(self) -> bool:
        return self._set_down is not None

    def verdict(self) -> tuple[Outcome, str]:
        outcome, reason = super().verdict()
        if outcome in ("collision", "fault"):
            return outcome, reason
        if self._touchdown and self._corner_error_m > PICK_TOLERANCE_M:
            return outcome, f"at the pick, it {reason}"
        if self._set_down is None:
            return self._without_contact()
        across_m, along_m, _ = self._off_m
        within = across_m <= STACK_TOLERANCE_M[0] and along_m <= STACK_TOLERANCE_M[1]
        reason = f"set down {1000 * across_m:.1f} mm off across and {1000 * along_m:.1f} mm along"
        return "landed" if within else "missed", self._unfinished(reason)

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
        planned = phase in (Phase.LAND, Phase.UNLOCK) or self._set_down is not None
        if not (touch.by_load and touch.on_target and planned):
            by_spreader = replace(touch, on_target=touch.on_target and not touch.by_load)
            self._note_spreaders_touch(by_spreader, truth, "pick", scored=truth.base is None)
            return
        first = self._set_down is None
        if first and truth.base:
            cos, sin = math.cos(truth.base.heading_rad), math.sin(truth.base.heading_rad)
            offsets_m = corner_offsets_m(self._job.container, touch.spreader, truth.base)
            self._set_down = touch
            self._off_m = (
                max(abs(cos * x_m + sin * y_m) for x_m, y_m in offsets_m),
                max(abs(cos * y_m - sin * x_m) for x_m, y_m in offsets_m),
                max(math.hypot(*offset_m) for offset_m in offsets_m),
            )
        self.log(touch.time_s, "contact", touch.what, TOUCHDOWN * first, decisive=first)
