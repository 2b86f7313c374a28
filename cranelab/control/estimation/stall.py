"""Notices a drive that does not answer its command, so that the wait has a reason."""

import math
from collections.abc import Collection

from cranelab.control.params import SafetyParams
from cranelab.core.axes import DOF_OF, SKEW
from cranelab.core.crane import CraneSpec
from cranelab.core.reasons import Code, Reason
from cranelab.core.signals import Command, Telemetry
from cranelab.core.units import TICK_S


class StallMonitor:
    def __init__(self, crane: CraneSpec, manual: Collection[str], params: SafetyParams) -> None:
        """The `manual` axes are a driver's, and are not expected to follow."""
        arm_m = math.hypot(*crane.cameras[0].position_m[:2])
        self._axes = [
            (
                name,
                params.stall_mps / (arm_m if DOF_OF[name] == SKEW else 1.0),
                params.stall_s + axis.behind_s,
            )
            for name, axis in crane.axes.items()
            if name not in manual
        ]
        self._stalled_s = dict.fromkeys(crane.axes, 0.0)

    def step(self, telemetry: Telemetry, sent: Command) -> Reason | None:
        stall, stalled_s = None, self._stalled_s
        for name, min_speed, after_s in self._axes:
            asked = sent.setpoint_of(name)
            if not asked or abs(telemetry.speed_of(name)) > min_speed / 4:
                stalled_s[name] = 0.0
            elif abs(asked) >= min_speed:
                stalled_s[name] += TICK_S
            if stalled_s[name] > after_s:
                stall = Reason.of(Code.AXIS_STALLED, axis=name, stalled_s=stalled_s[name])
        return stall
