"""Setting a carried container on another: a pick's sequence, with another search and another end.

Heights are given to it as if the load had twistlocks under it, so that a pick's gates apply.
"""

import math
from dataclasses import replace

from cranelab.control.limits import TOUCHDOWN_MPS, UNSEEN_FLOOR_M
from cranelab.control.params import DEFAULT_PARAMS
from cranelab.control.planning.shaping import ShapedMove
from cranelab.control.safety.filter import may_unlock
from cranelab.control.sequence import (
    LIFT_HEIGHT_M,
    LIFT_MPS,
    LOCK_TIMEOUT_S,
    SETTLE_S,
    Sequence,
)
from cranelab.control.state import Intent, State
from cranelab.core.crane import TWISTLOCK_REACH_M, CraneSpec, Landing
from cranelab.core.crane_model import frequencies_radps
from cranelab.core.signals import Lock, LockRequest, Phase

# Along the load, from the slot. At each, one end of the container below comes out from under it.
LOOKOUTS_M = (0.8, -0.8, 1.3, -1.3, 0.0)
NOT_STANDING = "the load did not come to stand on the container"
_LOOK_FROM_M = 0.1  # above the safe height
_TOUCHING_M = TWISTLOCK_REACH_M + 0.015
_STANDS_WITHIN_M = 0.1  # of the job's height
_STANDS_OFF_BY_M = 0.04


class SetDown(Sequence):
    def __init__(self, spec: CraneSpec, landing: Landing) -> None:
        """`spec` is of the bare spreader."""
        super().__init__(spec, landing)
        self._spec, self._laden, self._landing = spec, spec.laden(landing), landing
        self._safe_m += TWISTLOCK_REACH_M
        self._ceiling_m += TWISTLOCK_REACH_M - landing.container.height_m
        self._lookouts_m = iter(LOOKOUTS_M)
        self._move: tuple[float, ShapedMove] | None = None
        self._error_m = math.inf  # as it touched

    def _next(self, now: State, for_s: float) -> tuple[Phase, str]:
        drives = now.telemetry
        if self.phase is not Phase.SEARCH or now.permit.stops or now.sight.trouble:
            self._move = None
        match self.phase:
            case Phase.UNLOCK if drives.all_locks(Lock.OPEN):
                return Phase.LIFT, ""
            case Phase.UNLOCK if for_s > LOCK_TIMEOUT_S:
                return Phase.FAULT, "the twistlocks did not all open"
            case Phase.LIFT if not drives.all_locks(Lock.OPEN):
                return Phase.FAULT, "a twistlock stopped showing open as the spreader left"
            case Phase.LIFT:
                risen = now.height_m >= TWISTLOCK_REACH_M + LIFT_HEIGHT_M - 0.01
                return Phase.DONE if risen and abs(
                    drives.payout_mps
                ) < DEFAULT_PARAMS.hoist.standstill_mps else self.phase, ""
            case Phase.HOLD if not now.sight.trouble and math.isinf(now.sight.silent_s):
                self._lookouts_m = iter(LOOKOUTS_M)
        return super()._next(now, for_s)

    def _wrong_start(self, now: State) -> str:
        locked = now.telemetry.all_locks(Lock.LOCKED)
        return "" if locked else "a carried container must have all four twistlocks locked"

    def _next_while_landing(self, now: State) -> tuple[Phase, str]:
        if now.height_m > _TOUCHING_M and now.at_contact is not None:
            self._error_m = now.error_m
        if not may_unlock(now.telemetry, self._spec):
            return self._next_before_seating(now)
        level = abs(now.height_m - TWISTLOCK_REACH_M) < _STANDS_WITHIN_M
        if level and self._error_m < _STANDS_OFF_BY_M and not self.failure:
            return Phase.UNLOCK, ""
        return self._seated_badly(NOT_STANDING)

    def _intent(self, now: State, for_s: float) -> Intent:
        match self.phase:
            case Phase.SEARCH if not now.sight.trouble:
                return self._look_past_the_load(now)
            case Phase.LAND:
                return Intent(
                    steer=now.height_m > _TOUCHING_M,
                    height_m=UNSEEN_FLOOR_M,
                    hoist_mps=TOUCHDOWN_MPS,
                    may_lower=True,
                )
            case Phase.UNLOCK if for_s > SETTLE_S:
                return Intent(lock=LockRequest.UNLOCK)
            case Phase.LIFT:
                return Intent(height_m=TWISTLOCK_REACH_M + LIFT_HEIGHT_M, hoist_mps=LIFT_MPS)
        return super()._intent(now, for_s)

    def _look_past_the_load(self, now: State) -> Intent:
        drives, goal_m = now.telemetry, self._safe_m + _LOOK_FROM_M
        intent = Intent(height_m=goal_m, may_lower=now.height_m > self._safe_m)
        if self._move and now.now_s - self._move[0] > self._move[1].duration_s:
            self._move = None
        still = math.hypot(*drives.speed[:2]) < DEFAULT_PARAMS.hoist.standstill_mps
        low = self._safe_m - 0.05 < now.height_m < goal_m + 1.0
        if (
            self._move is None
            and still
            and low
            and (along_m := next(self._lookouts_m, None)) is not None
        ):
            x_m, y_m = self._landing.slot_m
            by_m = (x_m - drives.position[0], y_m + along_m - drives.position[1])
            rope_m = drives.rope_length_m + now.height_m - goal_m
            omega_radps = frequencies_radps(self._laden, rope_m)
            self._move = now.now_s, ShapedMove(by_m, self._laden.axes, omega_radps, "zv")
        if self._move is None:
            return intent
        return replace(intent, unseen_speeds=self._move[1].speeds(now.now_s - self._move[0]))
