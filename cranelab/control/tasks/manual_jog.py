"""The manual jog: an operator's levers, as a command source."""

from typing import NamedTuple

from cranelab.core.signals import MotionRequest, Speeds


class ManualJog(NamedTuple):
    speeds: Speeds
    payout_mps: float
    until_s: float  # the levers then spring back, and the crane waits for the operator

    def request(self, now_s: float) -> MotionRequest:
        is_held = now_s < self.until_s - 1e-9
        return MotionRequest(self.speeds, self.payout_mps) if is_held else MotionRequest()
