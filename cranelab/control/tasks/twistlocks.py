"""The skills after a landing: turn the twistlocks, and lift clear."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

from cranelab.control.state import State, locks_after, locks_before
from cranelab.control.tasks.skill import Context, Exit, Setpoints, awaiting_height, wrong_locks
from cranelab.core.crane import LIFT_HEIGHT_M
from cranelab.core.reasons import Code, Reason
from cranelab.core.signals import LockRequest, Phase

_RISEN_WITHIN_M = 0.01


@dataclass(frozen=True, slots=True, kw_only=True)
class TurnLocks:
    phase: Phase  # LOCK or UNLOCK
    cause: Reason

    @classmethod
    def of(cls, now: State) -> Self:
        wanted = locks_after(now.landing)
        turned = now.telemetry.locks.count(wanted)
        cause = Reason.of(Code.AWAITING_LOCKS, turned=turned, state=wanted.value)
        return cls(phase=Phase.UNLOCK if now.landing.carrying else Phase.LOCK, cause=cause)

    def advance(self, now: State, context: Context) -> Self | Exit | Reason:
        params, drives, wanted = context.params.landing, now.telemetry, locks_after(now.landing)
        if context.failure and (context.for_s > params.settle_s or drives.all_locks(wanted)):
            return context.failure
        if drives.all_locks(wanted):
            return Exit.DONE
        has_left = not now.is_slack if now.landing.carrying else not any(drives.landed_pins)
        if "hoist" in context.manual and has_left and drives.all_locks(locks_before(now.landing)):
            return Exit.LOST
        waiting = self.of(now)
        if context.for_s > params.lock_timeout_s and "locks" not in context.manual:
            return Reason(
                Code.LOCKS_TIMED_OUT, {**waiting.cause.figures, "waited_s": context.for_s}
            )
        return waiting

    def setpoints(self, now: State, context: Context) -> Setpoints:
        settled_s = min(context.for_s, now.slack_s) if now.landing.carrying else context.for_s
        if not (now.is_seated and settled_s > context.params.landing.settle_s):
            return Setpoints()
        return Setpoints(lock=LockRequest.UNLOCK if now.landing.carrying else LockRequest.LOCK)


@dataclass(frozen=True, slots=True)
class Lift:
    """With the box after a pick, and away from it after a set-down."""

    phase: ClassVar[Phase] = Phase.LIFT
    cause: Reason | None = None

    def advance(self, now: State, context: Context) -> Self | Exit | Reason:
        by_driver = "hoist" in context.manual
        if wrong := wrong_locks(now, locks_after(now.landing)):
            return Exit.LOST if by_driver else wrong
        has_risen = now.height_m >= now.lead_m + LIFT_HEIGHT_M - _RISEN_WITHIN_M
        is_still = abs(now.telemetry.payout_mps) < context.params.hoist.standstill_mps
        if has_risen and (is_still or by_driver):
            return Exit.DONE
        return (
            replace(self, cause=awaiting_height(now, now.lead_m + LIFT_HEIGHT_M))
            if by_driver
            else self
        )

    def setpoints(self, now: State, context: Context) -> Setpoints:
        hoist_mps = context.params.landing.lift_mps
        return Setpoints(height_m=now.lead_m + LIFT_HEIGHT_M, hoist_mps=hoist_mps)
