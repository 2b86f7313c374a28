"""The travel skill: up over the stacks, and across to the next place."""

import math
from dataclasses import dataclass, replace
from typing import Self

from cranelab.control.planning.unseen_move import UnseenMove
from cranelab.control.state import State
from cranelab.control.tasks.skill import Context, Exit, Setpoints, awaiting_height, no_headroom
from cranelab.core.crane import TWISTLOCK_REACH_M
from cranelab.core.reasons import Code, Reason
from cranelab.core.signals import Phase, Speeds


@dataclass(frozen=True, slots=True, kw_only=True)
class Travel:
    """After a stop, or if a speed limit has left it short, it plans again from rest."""

    phase: Phase = Phase.TRAVEL  # LIFT, until a load is above the stacks
    cause: Reason | None = None
    stacks_m: float | None = None  # the height at which it would touch the highest on its way
    move: UnseenMove | None = None
    is_past_half_way: bool = False

    def advance(self, now: State, context: Context) -> Self | Exit | Reason:
        params, drives = context.params.travel, now.telemetry
        speed_mps, still_mps = max(map(abs, drives.speed[:2])), context.params.hoist.standstill_mps
        is_still = speed_mps < still_mps
        move = None if context.limits.stop or context.was_stopped else self.move
        if move and not (is_still and move.share_done(now.now_s) > 1):
            share = move.share_done(now.now_s)
            cause = _not_still(speed_mps, still_mps) if share > 1 else None
            return replace(self, cause=cause, is_past_half_way=self.is_past_half_way or share > 0.5)
        if is_still and math.dist(drives.position[:2], now.aim_m) <= params.arrived_m:
            return Exit.DONE
        stacks_m, ceiling_m = _stacks_m(now, params.corridor_m), _ceiling_m(now, context)
        if ceiling_m < stacks_m + params.arrival_height_m:
            return no_headroom(stacks_m + params.arrival_height_m, ceiling_m)
        is_clear = now.height_m > stacks_m + params.start_height_m
        move, cause = None, None
        if not is_clear:
            cause = awaiting_height(now, stacks_m + params.start_height_m)
        elif not is_still:
            cause = _not_still(speed_mps, still_mps)
        elif not context.limits.stop:
            # Shaped for the middle of the lengths that the ropes will have on the way.
            usual_m = stacks_m + (params.cruise_height_m + params.arrival_height_m) / 2
            move = UnseenMove.to(
                now.aim_m,
                min(usual_m, ceiling_m),
                now,
                context.limits,
                "zvd",
                context.params.shaping,
            )
        phase = Phase.LIFT if now.landing.carrying and not is_clear else Phase.TRAVEL
        return replace(self, phase=phase, cause=cause, stacks_m=stacks_m, move=move)

    def setpoints(self, now: State, context: Context) -> Setpoints:
        if self.stacks_m is None:
            return Setpoints()
        params = context.params.travel
        above_m = params.arrival_height_m if self.is_past_half_way else params.cruise_height_m
        return Setpoints(
            speeds=self.move.speeds(now.now_s) if self.move else Speeds(),
            height_m=min(self.stacks_m + above_m, _ceiling_m(now, context)),
            may_lower=self.move is not None,
        )


def _not_still(speed_mps: float, limit_mps: float) -> Reason:
    return Reason.of(Code.AWAITING_STANDSTILL, speed_mps=speed_mps, limit_mps=limit_mps)


def _stacks_m(now: State, corridor_m: float) -> float:
    (x_m, y_m), (to_x_m, to_y_m) = now.planned_at_m, now.landing.slot_m
    half_x_m, half_y_m = now.landing.container.half_extent_m
    highest_m = now.site.highest_m(
        ((x_m + to_x_m) / 2, (y_m + to_y_m) / 2),
        (
            abs(to_x_m - x_m) / 2 + half_x_m + corridor_m,
            abs(to_y_m - y_m) / 2 + half_y_m + corridor_m,
        ),
    )
    return highest_m - now.landing.top_m + TWISTLOCK_REACH_M


def _ceiling_m(now: State, context: Context) -> float:
    """A load stretches the ropes, so it stays this far under the bare spreader's."""
    return now.ceiling_m - 2 * context.params.approach.arrived_m
