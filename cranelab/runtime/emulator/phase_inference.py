"""Tells any commander's phase from what the crane truly does, so that its move can be scored."""

import math
from collections.abc import Sequence

from cranelab.control.params import DEFAULT_PARAMS
from cranelab.control.state import lead_m, locks_after
from cranelab.core.crane import LIFT_HEIGHT_M
from cranelab.core.job import Leg
from cranelab.core.reasons import Code, Reason
from cranelab.core.signals import Alarm, Command, GuardState, GuardStatus, Phase, Status, Telemetry
from cranelab.results.guard_scorer import MOVING_MPS
from cranelab.sim.truth import Truth

_WITHIN_M = 0.05
_AT_PLACE_M = 2.0  # further from its base, a load is on its way


class PhaseInference:
    def __init__(self, legs: Sequence[Leg], slack_n: float, danger_m: float | None) -> None:
        """`danger_m` is the reach of the load's danger zone, if there are people to score."""
        self._landings = [leg.landing for leg in legs]
        self._slack_n, self._danger_m = slack_n, danger_m
        self.phase = Phase.SEARCH
        self.max_speed_mps = self.speed_mps = 0.0

    def status(self, truth: Truth, telemetry: Telemetry, command: Command) -> Status:
        self.speed_mps = max(map(abs, (*telemetry.speed[:2], telemetry.payout_mps)))
        self.max_speed_mps = max(self.max_speed_mps, self.speed_mps)
        self.phase, guard, cause = self._phase(truth, telemetry, command), None, None
        if self._danger_m is not None:
            # Without an alarm, it still counts as a stop that nothing is asked for.
            state = GuardState.CLEAR if any(command.all_speeds) else GuardState.STARTING
            state = GuardState.DANGER if command.alarm is Alarm.DANGER else state
            guard = GuardStatus(state=state, cause=None, danger_m=self._danger_m, people=())
        if command.alarm is Alarm.DANGER:
            cause = Reason(Code.COMMANDER_ALARM)
        elif self.phase in (Phase.SEARCH, Phase.ALIGN):
            cause = Reason(Code.COMMANDER_WAITS)
        return Status(phase=self.phase, cause=cause, guard=guard)

    def _phase(self, truth: Truth, drives: Telemetry, command: Command) -> Phase:
        landing, pins = self._landings[0], drives.landed_pins
        if drives.all_locks(locks_after(landing)):
            under_m = landing.top_m + (landing.container.height_m if landing.carrying else 0.0)
            has_risen = truth.spreader.position_m[2] - under_m >= LIFT_HEIGHT_M - _WITHIN_M
            if not (has_risen and (landing.carrying or all(pins))):
                return Phase.LIFT
            if len(self._landings) == 1:
                return Phase.DONE if self.speed_mps < MOVING_MPS else Phase.LIFT
            del self._landings[0]
            return Phase.LIFT
        if all(pins) and not landing.carrying:
            return Phase.LOCK
        if all(pins) and drives.rope_load_n < self._slack_n:
            return Phase.UNLOCK
        landed, target = truth.approach if landing.carrying else (truth.spreader, truth.target)
        height_m = landed.position_m[2] - landing.top_m
        if (
            landing.carrying
            and math.dist(landed.position_m[:2], target.position_m[:2]) > _AT_PLACE_M
        ):
            return Phase.TRAVEL if height_m > 0 else Phase.LIFT
        if height_m + lead_m(landing) < DEFAULT_PARAMS.approach.hover_height_m - _WITHIN_M:
            return Phase.LAND
        if height_m < landing.safe_height_m - 2 * _WITHIN_M:
            return Phase.DESCEND
        has_begun = any(command.all_speeds) or self.phase is not Phase.SEARCH
        return Phase.ALIGN if has_begun else Phase.SEARCH
