"""The manual jog: an operator's levers, as a command source."""

from typing import NamedTuple

from cranelab.control.state import State
from cranelab.core.signals import MotionRequest, Speeds
from cranelab.core.units import TICK_S, clamp


class ManualJog(NamedTuple):
    speeds: Speeds
    payout_mps: float
    until_s: float  # the levers then spring back, and the crane waits for the operator

    def request(self, now: State) -> MotionRequest:
        """Each axis gathers speed on its drive's ramp."""
        if now.now_s >= self.until_s - 1e-9:
            return MotionRequest()
        axes = (*now.crane.axes.horizontal, now.crane.axes.hoist)
        asked, lasts = (*self.speeds, self.payout_mps), (*now.applied, now.applied_payout_mps)
        *speeds, payout_mps = (
            clamp(speed, (abs(last) if last * speed > 0 else 0.0) + axis.max_accel * TICK_S)
            for speed, last, axis in zip(asked, lasts, axes, strict=True)
        )
        return MotionRequest(Speeds(*speeds), payout_mps)
