"""One small, slow step of one axis, behind the same guard, interlock and supervisor as a move."""

import math
from collections.abc import Sequence
from dataclasses import replace

from cranelab.control import limits
from cranelab.control.autopilot import NO_TELEMETRY
from cranelab.control.safety.filter import supervise
from cranelab.control.safety.guard import Guard, SafetyLimits
from cranelab.control.safety.interlock import ControlAuthority, Interlock
from cranelab.core.crane import AXIS_NAMES, AxisName, CraneSpec, Landing
from cranelab.core.signals import Command, Observation, Phase, RigState, Status, Telemetry
from cranelab.core.units import TICK_S
from cranelab.core.zones import GuardSpec

STEP_MPS, STEP_RADPS = 0.05, math.radians(0.25)
STEP_S = 2.0
_SETTLE_S = 1.5


class AxisTest:
    """A `Pilot`. The hoist goes up, and any other axis toward the middle of its travel.

    It ends at rest and still under power, so that the drive's watchdog can be proved.
    """

    def __init__(
        self,
        spec: CraneSpec,
        landing: Landing,
        guard: GuardSpec | None,
        axis: AxisName,
        authority: ControlAuthority,
    ) -> None:
        self._spec, self._axis = spec, axis
        self._guard = Guard(guard, spec, landing) if guard else None
        self._interlock = Interlock(authority.armed, has_enable=authority.has_enable)
        self._began_s, self._speed = math.inf, 0.0
        self._fault = ""
        self._last = Command(until_s=0.0)

    def step(
        self,
        now_s: float,
        telemetry: Telemetry | None,
        observations: Sequence[Observation],
        rig: RigState | None = None,
    ) -> tuple[Command, Status]:
        telemetry, rig, permit = limits.usable(telemetry, now_s), rig or RigState(), SafetyLimits()
        if self._guard is not None:
            permit = self._guard.step(
                now_s, telemetry, observations, self._last, acknowledged=rig.acknowledged
            )
        halt, for_s = self._interlock.halt(rig, permit.status), now_s - self._began_s
        done = for_s > STEP_S + _SETTLE_S
        if done:
            halt = ""
        else:  # half a step proves nothing, so there is no going on after a stop
            broken_off = halt if for_s >= 0 else ""
            self._fault = self._fault or rig.fault or (broken_off if telemetry else NO_TELEMETRY)
        command = Command(until_s=now_s + limits.COMMAND_LIFE_S)
        if telemetry and not (self._fault or rig.ending):
            if not (halt or done):
                command = self._move(command, now_s, telemetry, permit)
            command = replace(command, power=self._interlock.power)
        self._last = replace(command, alarm=permit.alarm)
        return self._last, Status(
            phase=Phase.FAULT if self._fault else Phase.DONE if done else Phase.ALIGN,
            reason=self._fault or halt,
            guard=permit.status,
            halted=bool(halt),
        )

    def _move(
        self, still: Command, now_s: float, telemetry: Telemetry, permit: SafetyLimits
    ) -> Command:
        if math.isinf(self._began_s):
            self._began_s, self._speed = now_s, self._step_speed(telemetry)
        speed = self._speed * (now_s - self._began_s < STEP_S)
        command, _ = supervise(
            still.with_speeds(speed if name == self._axis else 0.0 for name in AXIS_NAMES),
            last=self._last,
            telemetry=telemetry,
            spec=self._spec,
            may_move=True,
            may_lower=False,
            dt_s=TICK_S,
            permit=permit,
        )
        return command

    def _step_speed(self, telemetry: Telemetry) -> float:
        if self._axis == "hoist":
            return -STEP_MPS
        middle = sum(getattr(self._spec.axes, self._axis).travel) / 2
        toward = middle - telemetry.positions[AXIS_NAMES.index(self._axis)]
        return math.copysign(STEP_RADPS if self._axis == "skew" else STEP_MPS, toward)
