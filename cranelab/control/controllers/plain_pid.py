"""The baseline controller: PID on the error alone, with no model of the pendulum.

setpoint = −kp·error − ki·∫error − kd·error'
"""

from dataclasses import dataclass

from simple_pid import PID

from cranelab.core.axes import AxisSpec
from cranelab.core.crane import CraneSpec
from cranelab.core.signals import Estimate, Speeds
from cranelab.core.units import Vec3, clamp


@dataclass(frozen=True, slots=True, kw_only=True)
class PidTuning:
    kp_per_s: float
    ki_per_s2: float
    kd: float


class PlainPid:
    def __init__(self, tuning: PidTuning) -> None:
        self._tuning = tuning
        self._axes: list[tuple[AxisSpec, PID]] = []

    def reset(self, spec: CraneSpec) -> None:
        gains = (self._tuning.kp_per_s, self._tuning.ki_per_s2, 0.0)
        self._axes = [
            (axis, PID(*gains, sample_time=None, output_limits=(-axis.max_speed, axis.max_speed)))
            for axis in spec.axes.horizontal
        ]

    def step(self, estimate: Estimate, goal: Vec3, applied: Speeds, dt_s: float) -> Speeds:
        speeds = []
        for i, (axis, pid) in enumerate(self._axes):
            # It gets the same filtered rate as the anti-sway controller, for a fair comparison.
            damping = self._tuning.kd * estimate.error_rate[i]
            setpoint = (pid(estimate.error[i] - goal[i], dt=dt_s) or 0.0) - damping
            ramped = applied[i] + clamp(setpoint - applied[i], axis.max_accel * dt_s)
            speeds.append(clamp(ramped, axis.max_speed))
        return Speeds(*speeds)
