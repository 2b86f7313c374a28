"""The safety filter: the only maker of a `Command`. It trusts no source. A stop always passes."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cranelab.control.allocation import allocate
from cranelab.control.params import AutopilotParams
from cranelab.control.safety import rules
from cranelab.control.safety.guard import Guard
from cranelab.control.safety.interlock import ControlAuthority, Interlock
from cranelab.control.safety.limits import SafetyLimits
from cranelab.control.safety.rules import Cap, Guidance, Rule
from cranelab.control.state import State
from cranelab.core.axes import HOIST
from cranelab.core.crane import TWISTLOCK_REACH_M
from cranelab.core.nominal import NominalConfig
from cranelab.core.reasons import Code, Reason
from cranelab.core.signals import (
    COMMAND_LIFE_S,
    Alarm,
    Command,
    GuardState,
    GuardStatus,
    LockRequest,
    MotionRequest,
    Observation,
    RigState,
)

_ALARMS = {GuardState.WARNING: Alarm.WARNING, GuardState.DANGER: Alarm.DANGER}
_IN_THE_HOLES_M = TWISTLOCK_REACH_M + 0.02
_ROUNDING = 1e-9
_UNGUARDED = SafetyLimits()


class Filtered(NamedTuple):
    command: Command
    overrides: tuple[str, ...] = ()  # the rules that changed the request
    refusal: Reason | None = None  # why an axis or the locks are held back


class SafetyFilter:
    """At each tick, `assess` comes first, and then `apply` for whichever source has control."""

    def __init__(
        self, nominal: NominalConfig, authority: ControlAuthority, params: AutopilotParams
    ) -> None:
        self._crane, self._authority, self._params = nominal.crane, authority, params
        guard, landing = nominal.guard, nominal.first_landing
        self._guard = Guard(guard, nominal.crane, landing, params) if guard else None
        self._interlock = Interlock(authority)
        self._now_s, self._limits = 0.0, SafetyLimits(stop=Reason(Code.NO_TELEMETRY))
        self._state: State | None = None
        self._guidance = Guidance.NOTHING
        self._is_aligned = self._has_ended = False
        self._deferred: Reason | None = None  # a camera's trouble in a landing, yet to latch
        self.guard_status: GuardStatus | None = None
        self.last = Command(until_s=0.0)

    def assess(
        self,
        now_s: float,
        state: State | None,
        observations: Sequence[Observation],
        rig: RigState,
        *,
        by_hand: bool,
    ) -> SafetyLimits:
        """`state` is None without usable telemetry. `by_hand` is the operator's choice of mode."""
        limits, self._now_s, self._state = _UNGUARDED, now_s, state
        if self._guard is not None:
            # It watches on through a fault, so that nobody comes or goes unnoticed.
            telemetry = state.telemetry if state else None
            limits, self.guard_status = self._guard.step(
                now_s, telemetry, observations, self.last, acknowledged=rig.acknowledged
            )
        trouble: Reason | None = Reason(Code.NO_TELEMETRY) if state is None else None
        waiting = None
        if state:
            self._guidance = self._guided_by(state, by_hand)
        if by_hand:
            self._deferred = None
        elif state:
            trouble, waiting = self._camera_trouble(state), self._awaited_sight(state)
        if self._deferred:
            limits = limits._replace(against_landing=self._deferred)
        if rig.stalled:
            trouble = Reason.of(Code.PERCEPTION_STALLED, detail=rig.stalled)
        guard = self.guard_status
        is_danger = guard is not None and guard.state is GuardState.DANGER
        stop = self._interlock.stop(
            rig, limits.stop or trouble, is_danger=is_danger, waiting=waiting
        )
        self._has_ended = bool(rig.fault or rig.ending)
        if self._has_ended:
            code = Code.RIG_FAULT if rig.fault else Code.RUN_ENDING
            stop = Reason.of(code, detail=rig.fault or rig.ending)
        self._limits = limits if stop is limits.stop else limits._replace(stop=stop)
        return self._limits

    def apply(self, request: MotionRequest) -> Filtered:
        now, asked, guard = self._state, [*request.speeds, request.payout_mps], self.guard_status
        if not all(map(math.isfinite, asked)):
            return self._filtered(request, refused=Rule.NOT_A_NUMBER)
        if now is None or self._limits.stop:
            is_idle = not any(asked) and request.lock is LockRequest.KEEP
            rule = Rule.GUARD_STOP if guard and guard.state.stops else Rule.INTERLOCK_STOP
            return self._filtered(request, refused=None if is_idle else rule)
        if refused := rules.refused_lock(request, now, self._params):
            request = request._replace(lock=LockRequest.KEEP)
        if not any(asked):
            return self._filtered(request, asked, request.lock, refused)
        by_hand, params = self._guidance is Guidance.OPERATOR, self._params
        guarded = (
            [Cap(Rule.GUARD_SPEED, *one) for one in enumerate(self._limits.speeds)] if guard else []
        )
        caps = [
            *rules.contact_caps(request, now, params),
            *rules.clearance_caps(request, now, self._guidance, params),
            *guarded,
        ]
        if by_hand:
            caps += (Cap(Rule.DRIVE_LIMITS, dof, params.safety.jog_mps) for dof in range(4))
        speeds, binding = _capped(asked, (*caps, *rules.drive_caps(asked, now, self._crane)))
        if not (self._authority.enforces or by_hand):
            speeds[:HOIST], caps = _capped(asked, guarded)[0][:HOIST], guarded
            # They are counted, but they hold nothing back.
            binding = [
                cap if cap.axis == HOIST else Cap(cap.rule, cap.axis, math.inf) for cap in binding
            ]
        axes = self._crane.axes
        if setpoints := allocate(speeds, now.telemetry, axes, params.allocation):
            setpoints = rules.bounded(setpoints, caps, now.telemetry, self.last, axes)
        return self._filtered(request, speeds, request.lock, refused, binding, setpoints)

    def _filtered(
        self,
        request: MotionRequest,
        speeds: Sequence[float] = (0.0, 0.0, 0.0, 0.0),
        lock: LockRequest = LockRequest.KEEP,
        refused: Rule | None = None,
        binding: Sequence[Cap] = (),
        setpoints: dict[str, float] | None = None,
    ) -> Filtered:
        guard, (x_mps, y_mps, skew_radps, payout_mps) = self.guard_status, speeds
        self.last = Command(
            until_s=self._now_s + COMMAND_LIFE_S,
            x_mps=x_mps,
            y_mps=y_mps,
            skew_radps=skew_radps,
            payout_mps=payout_mps,
            axes=setpoints or {},
            lock=lock,
            alarm=_ALARMS.get(guard.state, Alarm.OFF) if guard else Alarm.OFF,
            power=request.power and self._interlock.power and not self._has_ended,
        )
        if not (refused or binding):
            return Filtered(self.last)
        stopping = [refused] if refused else [cap.rule for cap in binding if cap.speed == 0]
        refusal = next((cap.why for cap in binding if cap.why), None)
        if refusal is None and stopping:
            refusal = Reason.of(Code.RULE, rule=stopping[0].value)
        names = [rule.value for rule in (refused, *(cap.rule for cap in binding)) if rule]
        return Filtered(self.last, tuple(dict.fromkeys(names)), refusal)

    def _guided_by(self, now: State, by_hand: bool) -> Guidance:
        params, sight, forecast = self._params, now.sight, now.at_contact
        if by_hand:
            self._is_aligned = False
            return Guidance.OPERATOR
        # Once the hoist can no longer stop above the castings, that is not decided again.
        self._is_aligned = (self._is_aligned and now.spare_m(params) < 0) or (
            forecast is not None
            and forecast.expected_m <= params.safety.max_contact_error_m
            and rules.is_in_corridor(now, params)
        )
        is_low = now.height_m <= params.landing.decision_height_m
        is_recent = sight.unseen_s <= params.landing.max_unseen_s or now.height_m <= _IN_THE_HOLES_M
        if self._is_aligned and is_low and (sight.is_fresh or is_recent):
            return Guidance.FINAL_DESCENT
        if sight.is_fresh:
            return Guidance.CAMERAS
        is_planned = now.site.is_surveyed and now.is_looking and not sight.trouble
        return Guidance.PLAN if is_planned else Guidance.NOTHING

    def _camera_trouble(self, now: State) -> Reason | None:
        """In a landing, it is put off until the spreader has landed or risen clear."""
        params, deferred = self._params, self._deferred
        trouble = deferred or (now.sight.why_blind if now.sight.trouble else None)
        if trouble is None or now.height_m > now.clear_m(params):
            self._deferred = None
            return trouble
        is_hovering = abs(now.applied_payout_mps) <= params.hoist.max_correction_mps
        is_in_the_open = (
            now.height_m >= params.safety.lowest_stop_m and not now.landing.stacks_above_m
        )
        if now.has_found and is_hovering and is_in_the_open and not deferred:
            return trouble
        # On the way out from a pick, the cameras see only walls.
        self._deferred = trouble if now.has_found and now.is_looking else None
        return None

    def _awaited_sight(self, now: State) -> Reason | None:
        """Where the stacks are not surveyed, it waits for the target and does not search."""
        if now.site.is_surveyed or not now.is_looking or now.sight.is_fresh:
            return None
        is_aloft = now.height_m - now.braking_m >= now.safe_m - self._params.approach.arrived_m
        is_lost = not now.has_found or (is_aloft and now.estimate is None)
        return now.sight.why_blind if is_lost else None


def _capped(asked: Sequence[float], caps: Iterable[Cap]) -> tuple[list[float], list[Cap]]:
    """The speeds that are left, and the caps that cut them."""
    speeds, binding = list(asked), []
    for cap in caps:
        if abs(speed := speeds[cap.axis]) > cap.speed + _ROUNDING or (speed and not cap.speed):
            speeds[cap.axis] = math.copysign(cap.speed, speed) + 0.0
            binding.append(cap)
    return speeds, binding
