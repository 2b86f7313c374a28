"""Notices a drive that does not answer its command, so that the wait has a reason."""

import math
from collections.abc import Collection

from cranelab.control.params import SafetyParams
from cranelab.core.crane import AXIS_NAMES, CraneSpec
from cranelab.core.reasons import Code, Reason
from cranelab.core.signals import Command, Telemetry
from cranelab.core.units import TICK_S


class StallMonitor:
    def __init__(self, crane: CraneSpec, manual: Collection[str], params: SafetyParams) -> None:
        """The `manual` axes are a driver's, and are not expected to follow."""
        arm_m = math.hypot(*crane.cameras[0].position_m[:2])
        self._min_speeds = [
            math.inf if name in manual else params.stall_mps / (arm_m if name == "skew" else 1.0)
            for name in AXIS_NAMES
        ]
        self._after_s = [params.stall_s + axis.behind_s for axis in crane.axes]
        self._stalled_s = [0.0] * len(AXIS_NAMES)

    def step(self, telemetry: Telemetry, sent: Command) -> Reason | None:
        stall = None
        for index, (asked, speed) in enumerate(zip(sent.all_speeds, telemetry.speeds, strict=True)):
            if not asked or abs(speed) > self._min_speeds[index] / 4:
                self._stalled_s[index] = 0.0
            elif abs(asked) >= self._min_speeds[index]:
                self._stalled_s[index] += TICK_S
            if (stalled_s := self._stalled_s[index]) > self._after_s[index]:
                stall = Reason.of(Code.AXIS_STALLED, axis=AXIS_NAMES[index], stalled_s=stalled_s)
        return stall
