"""The axis test: one small, slow step of one axis, as a rig's first motion."""

import math
from dataclasses import replace

from cranelab.control.safety.limits import SafetyLimits
from cranelab.control.state import State
from cranelab.core.axes import MAIN_AXES, MainAxisName
from cranelab.core.job import Leg
from cranelab.core.reasons import Code, Reason
from cranelab.core.signals import MotionRequest, Phase, Speeds

STEP_MPS, STEP_RADPS = 0.05, math.radians(0.25)
STEP_S = 2.0
_SETTLE_S = 1.5


class AxisTest:
    """A `Task`. The hoist goes up, and any other axis toward the middle of its travel.

    It ends at rest and still under power, so that the drive's watchdog can be proved.
    """

    by_hand, is_at_place, is_interruptible = True, False, False

    def __init__(self, axis: MainAxisName, leg: Leg) -> None:
        # Until the axes are proved, their readings do not place the crane on the stack map.
        self.leg = leg._replace(site=replace(leg.site, stacks=()))
        self.phase: Phase = Phase.ALIGN
        self.cause: Reason | None = None
        self._axis, self._began_s, self._speed = axis, math.inf, 0.0

    def step(self, now: State, limits: SafetyLimits) -> MotionRequest:
        if self.phase is Phase.ALIGN and now.now_s - self._began_s > STEP_S + _SETTLE_S:
            self.phase = Phase.DONE
        if limits.stop and now.now_s >= self._began_s:  # half a step proves nothing
            self.abort(Reason.of(Code.STEP_INTERRUPTED, limits.stop))
        if limits.stop or self.phase is not Phase.ALIGN:
            return MotionRequest(power=self.phase is not Phase.FAULT)
        if math.isinf(self._began_s):
            self._began_s, self._speed = now.now_s, self._step_speed(now)
        speed = self._speed if now.now_s - self._began_s < STEP_S else 0.0
        *speeds, payout_mps = (speed if name == self._axis else 0.0 for name in MAIN_AXES)
        return MotionRequest(Speeds(*speeds), payout_mps)

    def suspend(self) -> None:
        """Whatever suspends it also ends the run, or latches a stop."""

    def abort(self, fault: Reason) -> None:
        if self.phase is Phase.ALIGN:
            self.phase, self.cause = Phase.FAULT, fault

    def _step_speed(self, now: State) -> float:
        if self._axis == "hoist":
            return -STEP_MPS
        middle = sum(now.crane.axes[self._axis].travel) / 2
        toward = middle - now.telemetry.position_of(self._axis)
        return math.copysign(STEP_RADPS if self._axis == "skew" else STEP_MPS, toward)
