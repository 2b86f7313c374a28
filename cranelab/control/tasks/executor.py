"""The job executor: it takes each leg of a job through its skills, and runs the controllers."""

import math
from collections.abc import Sequence

from cranelab.control.controllers.hoist import Hoist
from cranelab.control.controllers.steering import Steering
from cranelab.control.params import AutopilotParams
from cranelab.control.safety.interlock import ControlAuthority
from cranelab.control.safety.limits import SafetyLimits
from cranelab.control.state import State, locks_before
from cranelab.control.tasks.acquire import Acquire
from cranelab.control.tasks.land import Land
from cranelab.control.tasks.landing_rule import against_descent
from cranelab.control.tasks.skill import Context, Exit, Setpoints, Skill, wrong_locks
from cranelab.control.tasks.travel import Travel
from cranelab.control.tasks.twistlocks import Lift, TurnLocks
from cranelab.core.crane import TWISTLOCK_REACH_M
from cranelab.core.job import Leg
from cranelab.core.reasons import Reason
from cranelab.core.signals import MotionRequest, Phase, Speeds
from cranelab.core.units import TICK_S, Vec2

_STEPS = {Phase.DESCEND: 0, Phase.LAND: 1, Phase.LOCK: 2, Phase.UNLOCK: 2, Phase.LIFT: 3}
_ALOFT = (Travel, Acquire, Land)
_OVERRIDDEN_MPS = 0.01
_DISPLACED_M = 0.1


class JobExecutor:
    """A `Task`. Each leg is: travel, acquire, land, turn the locks, lift."""

    by_hand = False

    def __init__(
        self,
        legs: Sequence[Leg],
        steering: Steering,
        authority: ControlAuthority,
        params: AutopilotParams,
    ) -> None:
        """The crane starts at the first leg's place."""
        self.leg, *self._later_legs = legs
        self._steering, self._authority, self._params = steering, authority, params
        self._hoist: Hoist | None = None
        self._skill: Skill = Acquire()
        self._end: tuple[Phase, Reason | None] | None = None
        self.phase: Phase = self._skill.phase
        self._bad_seatings = 0
        self._entered_s: float | None = None
        self._stepped_s = self._payout_mps = 0.0
        self._stepped_at_m: Vec2 | None = None
        self._was_stopped = self._is_displaced = False

    @property
    def cause(self) -> Reason | None:
        return self._end[1] if self._end else self._skill.cause

    @property
    def is_at_place(self) -> bool:
        return not isinstance(self._skill, Travel)

    @property
    def is_interruptible(self) -> bool:
        """From the final descent on, the twistlocks may be in the castings."""
        is_aloft = isinstance(self._skill, _ALOFT) and self.phase is not Phase.LAND
        return is_aloft and self._end is None

    def step(self, now: State, limits: SafetyLimits) -> MotionRequest:
        leg, phase, context = self.leg, self.phase, self._context(now, limits)
        if self._end is None:
            self._advance(now, context)
        if self.phase is not phase:
            self._entered_s, context = now.now_s, context._replace(for_s=0.0)
        is_idle = self._end or limits.stop or self.leg is not leg
        setpoints = Setpoints() if is_idle else self._skill.setpoints(now, context)
        speeds = self._speeds(now, setpoints)
        if self._steering.failure and now.height_m > now.clear_m(self._params):
            self.abort(self._steering.failure)
        self._was_stopped = limits.stop is not None
        if self._end:
            self.suspend()
            return MotionRequest(power=False)
        self._payout_mps = self._hoist_mps(now, setpoints, limits)
        if self.leg is not leg:
            self._hoist = None  # the next leg has another load, and so another speed
        return MotionRequest(speeds, self._payout_mps, setpoints.lock)

    def suspend(self) -> None:
        self._steering.release()
        self._hoist, self._was_stopped = None, True

    def abort(self, fault: Reason) -> None:
        self._end = self._end or (Phase.FAULT, fault)
        self.phase = self._end[0]

    def _context(self, now: State, limits: SafetyLimits) -> Context:
        at_m = now.telemetry.position[:2]
        if self._entered_s is None:
            self._entered_s = now.now_s
        elif limits.stop:
            self._entered_s += now.now_s - self._stepped_s  # a stop counts toward no timeout
        if self._stepped_at_m and math.dist(at_m, self._stepped_at_m) > _DISPLACED_M:
            self._is_displaced = self._is_displaced or self._was_stopped
        self._stepped_s, self._stepped_at_m = now.now_s, at_m
        return Context(
            self._params,
            limits,
            now.now_s - self._entered_s,
            self._was_stopped,
            self._authority.manual,
            self._steering.failure,
        )

    def _advance(self, now: State, context: Context) -> None:
        leg = self.leg
        match self._overruling(now, context) or self._skill.advance(now, context):
            case Reason() as fault:
                self.abort(fault)
            case Exit.LOST:
                self._skill = Acquire(cause=now.sight.why_blind)
            case Exit.DONE:
                self._begin_next_skill(now)
            case skill:
                self._skill = skill
        if isinstance(self._skill, Land):
            self._bad_seatings = self._skill.bad_seatings
        self.phase = self._end[0] if self._end else self._skill.phase
        if self.phase in (Phase.DESCEND, Phase.TRAVEL):
            self._is_displaced = False
        stop_at = None if context.failure else self._authority.stop_at
        if stop_at and self.leg is leg and _STEPS.get(self.phase, -1) >= _STEPS[stop_at]:
            self._end, self.phase = (Phase.DONE, None), Phase.DONE

    def _overruling(self, now: State, context: Context) -> Skill | Reason | None:
        """What a driver or a jog has done, or a lock that fails, comes before the skill's step."""
        skill, manual = self._skill, self._authority.manual
        if not isinstance(skill, _ALOFT):
            return None
        if wrong := wrong_locks(now, locks_before(now.landing)):
            # A driver may work the twistlocks, but no load is moved on by ones that have failed.
            is_drivers = "hoist" in manual and not (now.landing.carrying and self._authority.armed)
            return Acquire(cause=wrong) if is_drivers else wrong
        # Only a landing of its own may go on to turn the twistlocks.
        if now.is_seated and {"hoist", "locks"} <= manual and self.is_at_place:
            return TurnLocks.of(now)
        is_lost = isinstance(skill, Acquire) and not (now.sight.is_fresh or context.limits.stop)
        return Travel() if is_lost and self._is_displaced else None

    def _begin_next_skill(self, now: State) -> None:
        match self._skill:
            case Travel():
                self._skill = Acquire(cause=now.sight.why_blind)
            case Acquire():
                cause = against_descent(now, self._params)
                self._skill = Land(
                    cause=cause, bad_seatings=self._bad_seatings, hover_m=now.height_m
                )
            case Land():
                self._skill = TurnLocks.of(now)
            case TurnLocks():
                self._skill = Lift()
            case _ if self._later_legs:
                self.leg, *self._later_legs = self._later_legs
                self._skill, self._bad_seatings = Travel(phase=Phase.LIFT), 0
            case _:
                self._end = Phase.DONE, None

    def _speeds(self, now: State, setpoints: Setpoints) -> Speeds:
        if not setpoints.steer or now.estimate is None:
            self._steering.release()
            return setpoints.speeds
        # Climbing out from between higher stacks leaves no room for a controller that may be the
        # trouble.
        stacks_m = now.landing.stacks_above_m
        is_between = stacks_m > 0 and now.height_m < now.lead_m + stacks_m + TWISTLOCK_REACH_M
        is_climbing_out = is_between and self.phase in (Phase.HOLD, Phase.ALIGN)
        goal = (0.0, 0.0, -now.skew_excess_rad)
        return self._steering.speeds(
            now.crane, now.estimate, goal, now.applied, reserve=is_climbing_out
        )

    def _hoist_mps(self, now: State, setpoints: Setpoints, limits: SafetyLimits) -> float:
        params = self._params.hoist
        hoist = self._hoist = self._hoist or Hoist(now.crane.axes.hoist, TICK_S, params)
        if abs(now.applied_payout_mps - self._payout_mps) > _OVERRIDDEN_MPS:
            hoist.stop()  # the trajectory would run on ahead of the drive
        if setpoints.height_m is None:
            return hoist.stop()
        if "hoist" in self._authority.manual:
            hoist.follow(now.height_m)
        max_mps = min(setpoints.hoist_mps, limits.hoist_goal_mps - params.max_correction_mps)
        payout_mps = hoist.payout_mps(
            now.height_m, now.telemetry.payout_mps, setpoints.height_m, max_mps
        )
        return payout_mps if setpoints.may_lower else min(payout_mps, 0.0)
