"""The acquire skill: at a safe height, it looks until the estimator has the target."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar, Self

from cranelab.control.planning.unseen_move import UnseenMove
from cranelab.control.state import State
from cranelab.control.tasks.skill import Context, Exit, Setpoints, no_headroom, up_to_safety_m
from cranelab.core.reasons import Reason
from cranelab.core.signals import Phase, Speeds


@dataclass(frozen=True, slots=True, kw_only=True)
class Acquire:
    """A bare spreader looks from several heights. A load hides its target, so it moves along it."""

    phase: ClassVar[Phase] = Phase.SEARCH
    cause: Reason | None = None
    lookouts: int = 0  # that it has set off for
    move: UnseenMove | None = None

    def advance(self, now: State, context: Context) -> Self | Exit | Reason:
        if now.ceiling_m < now.safe_m:
            return no_headroom(now.safe_m, now.ceiling_m)
        if context.limits.stop:
            return replace(self, move=None)
        if now.sight.is_fresh:
            return Exit.DONE
        looking = replace(self, cause=now.sight.why_blind)
        if now.sight.trouble or context.was_stopped:
            looking = replace(looking, move=None)
        if now.sight.trouble or not now.landing.carrying:
            return looking
        return looking._with_next_lookout(now, context)

    def setpoints(self, now: State, context: Context) -> Setpoints:
        params, is_aloft = context.params.acquire, now.height_m > now.safe_m
        if now.landing.carrying and not now.sight.trouble:
            return Setpoints(
                speeds=self.move.speeds(now.now_s) if self.move else Speeds(),
                height_m=now.safe_m + params.lookout_height_m,
                may_lower=is_aloft,
            )
        if now.sight.trouble or context.for_s < params.first_look_s:
            return Setpoints(height_m=up_to_safety_m(now, context.params))
        above_m = params.heights_m[int(context.for_s / params.dwell_s) % len(params.heights_m)]
        ceiling_m = now.ceiling_m - context.params.approach.arrived_m
        return Setpoints(height_m=min(now.safe_m + above_m, ceiling_m), may_lower=is_aloft)

    def _with_next_lookout(self, now: State, context: Context) -> Self:
        params = context.params.acquire
        if self.move and self.move.share_done(now.now_s) <= 1:
            return self
        is_still = math.hypot(*now.telemetry.speed[:2]) < context.params.hoist.standstill_mps
        is_low = params.lookout_band_m[0] < now.height_m - now.safe_m < params.lookout_band_m[1]
        if not (is_still and is_low and self.lookouts < len(params.lookouts_m)):
            return replace(self, move=None)
        goal_m = (now.aim_m[0], now.aim_m[1] + params.lookouts_m[self.lookouts])
        height_m = now.safe_m + params.lookout_height_m
        move = UnseenMove.to(goal_m, height_m, now, context.limits, "zv", context.params.shaping)
        return replace(self, lookouts=self.lookouts + 1, move=move)
