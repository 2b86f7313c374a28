"""The land skill, for a bare spreader and a load alike: align, descend, land, and hold to retry."""

import math
from typing import Any, NamedTuple, Self

from cranelab.control.state import State
from cranelab.control.tasks import landing_rule as rule
from cranelab.control.tasks.skill import Context, Exit, Setpoints, up_to_safety_m
from cranelab.core.crane import TWISTLOCK_REACH_M
from cranelab.core.reasons import Code, Reason
from cranelab.core.signals import Phase

_SWAY = (
    Code.TOO_MUCH_SWAY,
    Code.CONTACT_ERROR,
    Code.SWING,
    Code.SPEED_BETWEEN_STACKS,
    Code.NO_CALM,
)
_INTERRUPTED = Reason(Code.INTERRUPTED)
_CLEAR_OF_HOLES_M = TWISTLOCK_REACH_M + 0.05
_NEAR_LOWEST_M = 0.02


class Land(NamedTuple):
    phase: Phase = Phase.ALIGN
    cause: Reason | None = None
    bad_seatings: int = 0
    hover_m: float = math.inf  # the lowest that the swing has allowed, while it aligns
    descended_for_s: float = 0.0  # how much of the descend phase was above the decision height
    aborted_s: float = -math.inf
    is_past_return: bool = False
    touch_error_m: float = math.inf  # as a load touched

    def advance(self, now: State, context: Context) -> Self | Exit | Reason:
        match self.phase:
            case Phase.ALIGN:
                return self._after_aligning(now, context)
            case Phase.DESCEND:
                return self._after_descending(now, context)
            case Phase.LAND:
                return self._after_landing(now, context)
        return self._after_holding(now, context)

    def setpoints(self, now: State, context: Context) -> Setpoints:
        params, sight = context.params, now.sight
        # From here down the castings steer the points. A driver may lower it in any phase.
        is_free = now.height_m > TWISTLOCK_REACH_M - params.landing.guided_depth_m
        hover_m = params.approach.hover_height_m
        match self.phase:
            case Phase.ALIGN:
                height_m = max(self._funnel_m(now, context), now.safe_m)
                return Setpoints(steer=is_free, height_m=height_m, may_lower=True)
            case Phase.DESCEND if sight.trouble or (context.for_s == 0 and now.height_m < hover_m):
                # After an abort too: nothing stops the hoist sooner than its own ramp.
                return Setpoints(steer=is_free)
            case Phase.DESCEND:
                sees = sight.is_fresh
                return Setpoints(steer=is_free and sees, height_m=hover_m, may_lower=sees)
            case Phase.LAND:
                return Setpoints(
                    steer=not _is_touching(now, context) if now.landing.carrying else is_free,
                    height_m=params.landing.lowest_m,
                    hoist_mps=params.landing.touchdown_mps,
                    may_lower=True,
                )
        steer = sight.is_fresh and now.height_m > _CLEAR_OF_HOLES_M
        return Setpoints(steer=steer, height_m=up_to_safety_m(now, params))

    def _after_aligning(self, now: State, context: Context) -> Self:
        params = context.params
        if not now.sight.is_fresh and (now.sight.trouble or not context.limits.stop):
            return self._enter(Phase.HOLD, now.sight.why_blind, now)
        if context.limits.stop:
            return self
        cause = rule.obstacle(now, params)
        if cause is None:
            if (cause := rule.against_descent(now, params)) is None:
                return self._enter(Phase.DESCEND, None, now)
            if context.for_s > params.approach.align_timeout_s or _is_for_sway(self.cause):
                cause = Reason.of(Code.TOO_MUCH_SWAY, cause)
        return self._replace(cause=cause, hover_m=self._funnel_m(now, context))

    def _after_descending(self, now: State, context: Context) -> Self:
        params = context.params
        if context.limits.stop or context.failure:
            return self._enter(Phase.HOLD, context.failure or _INTERRUPTED, now)
        if (against := context.limits.against_landing) and against.code.severity.holds:
            return self._enter(Phase.HOLD, against, now)
        if not now.sight.is_fresh:
            is_rising = self._has_dipped_from_sight(now, context)
            return self if is_rising else self._enter(Phase.HOLD, now.sight.why_blind, now)
        if abort := rule.too_fast_between_stacks(now, params):
            return self._enter(Phase.HOLD, abort, now)
        cause = self.cause
        if rule.is_at_decision_height(now, params):
            awaited = against or rule.against_final_descent(now, params)
            if awaited is None:
                return self._enter(Phase.LAND, None, now)
            # One missed frame is no news, beside what it was waiting for.
            cause = cause if cause and awaited.code is Code.AWAITING_FRAME else awaited
        is_above = now.height_m > params.landing.decision_height_m
        abort = rule.obstacle(now, params) or rule.too_wide_a_swing(now, params)
        waited_s = 0.0 if is_above else context.for_s - self.descended_for_s
        if abort is None and waited_s > params.approach.hover_timeout_s:
            abort = Reason.of(Code.NO_CALM, *filter(None, [cause]), waited_s=waited_s)
        if abort:
            return self._enter(Phase.HOLD, abort, now)
        return self._replace(cause=cause, descended_for_s=context.for_s - waited_s)

    def _after_landing(self, now: State, context: Context) -> Self | Exit:
        params, is_stopped = context.params, context.limits.stop is not None
        if now.is_seated:
            return self._after_seating(now, context)
        if now.at_contact is not None and now.landing.carrying and not _is_touching(now, context):
            self = self._replace(touch_error_m=now.error_m)
        can_stop = rule.can_stop(now, params)
        is_guided = now.height_m <= TWISTLOCK_REACH_M - params.landing.guided_depth_m
        # After a stop it has swung unsteered, so it must look again.
        if can_stop if is_stopped else context.was_stopped and not is_guided:
            return self._enter(Phase.HOLD, _INTERRUPTED, now)
        if is_stopped:
            return self
        is_at_the_end = now.height_m < params.landing.lowest_m + _NEAR_LOWEST_M
        if now.slack_s > params.landing.settle_s or is_at_the_end:
            pins = sum(now.telemetry.landed_pins)
            return self._seated_badly(Reason.of(Code.NOT_SEATED, pins=pins), now)
        if now.height_m <= TWISTLOCK_REACH_M:
            return self
        if can_stop and (abort := rule.too_fast_between_stacks(now, params) or context.failure):
            return self._enter(Phase.HOLD, abort, now)
        # Decided once: a late change of mind would only stop the points inside the holes.
        if not can_stop and (self.is_past_return or rule.is_seen_to_contact(now, params)):
            return self._replace(is_past_return=True)
        if (abort := rule.abort_reason(now, params)) is None:
            return self._replace(is_past_return=False)
        if abort.code is Code.CONTACT_ERROR:  # nothing has failed, so it need not climb far
            return self._enter(Phase.DESCEND, abort, now, aborted_s=now.now_s)
        return self._enter(Phase.HOLD, abort, now)

    def _after_seating(self, now: State, context: Context) -> Self | Exit:
        """Four pressed pins prove a pick. A load can stand anywhere, so its place is checked."""
        params, off_m = context.params.landing, now.height_m - TWISTLOCK_REACH_M
        stands = abs(off_m) < params.stands_within_m and self.touch_error_m < params.stands_off_by_m
        if not now.landing.carrying or (stands and not context.failure):
            return Exit.DONE
        figures = {"height_mm": 1000 * off_m, "error_mm": 1000 * self.touch_error_m}
        return self._seated_badly(context.failure or Reason(Code.NOT_STANDING, figures), now)

    def _after_holding(self, now: State, context: Context) -> Self | Exit | Reason:
        if context.limits.stop:
            return self
        params, sight, cause = context.params, now.sight, self.cause
        is_unseated = cause is not None and cause.code in (Code.NOT_SEATED, Code.NOT_STANDING)
        if not (sight.is_fresh or is_unseated):  # that low, it is blind in any case
            cause = sight.why_blind
        if now.height_m - now.braking_m < now.safe_m - params.approach.arrived_m:
            return self._replace(cause=context.failure or cause)
        if cause and self.bad_seatings >= params.landing.max_bad_seatings:
            return Reason.of(Code.TRIES_USED, cause, tries=self.bad_seatings)
        if sight.is_fresh:
            cause = cause if _is_for_sway(cause) else rule.against_descent(now, params)
            return self._enter(Phase.ALIGN, cause, now)
        return Exit.LOST if math.isinf(sight.silent_s) else self._replace(cause=cause)

    def _enter(self, phase: Phase, cause: Reason | None, now: State, **more: Any) -> Self:
        fresh: dict[str, Any] = {
            "hover_m": now.height_m,
            "descended_for_s": 0.0,
            "is_past_return": False,
        }
        return self._replace(phase=phase, cause=cause, **fresh | more)

    def _seated_badly(self, cause: Reason, now: State) -> Self:
        return self._enter(Phase.HOLD, cause, now, bad_seatings=self.bad_seatings + 1)

    def _funnel_m(self, now: State, context: Context) -> float:
        params = context.params.approach
        return min(self.hover_m, params.funnel_slope * now.reach_m + params.funnel_foot_m)

    def _has_dipped_from_sight(self, now: State, context: Context) -> bool:
        """After an abort the hoist stops lower than healthy cameras can see, and comes back up."""
        is_recent = now.now_s - self.aborted_s < context.params.approach.reacquire_s
        return is_recent and not (now.sight.trouble or rule.is_hemmed_in(now))


def _is_for_sway(cause: Reason | None) -> bool:
    return cause is not None and cause.code in _SWAY


def _is_touching(now: State, context: Context) -> bool:
    return now.height_m <= TWISTLOCK_REACH_M + context.params.landing.touching_gap_m
