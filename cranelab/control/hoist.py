"""Jerk-limited hoisting to a height, replanned at every tick."""

from ruckig import ControlInterface, InputParameter, OutputParameter, Ruckig

from cranelab.core.crane import AxisSpec
from cranelab.core.units import clamp

_PLAN_SHARE = 0.9  # of each limit; the rest is for the correction
_CORRECTION_PER_S = 1.0
_MAX_CORRECTION_MPS = 0.03


class Hoist:
    def __init__(self, spec: AxisSpec, tick_s: float) -> None:
        self._spec = spec
        self._planner = Ruckig(1, tick_s)
        self._now, self._next = InputParameter(1), OutputParameter(1)
        self._now.max_acceleration = [_PLAN_SHARE * spec.max_accel]
        self._now.max_jerk = [_PLAN_SHARE * spec.max_jerk]
        self._planning = False
        self._correction_mps = 0.0
        self._correction_step_mps = 0.9 * (1 - _PLAN_SHARE) * spec.max_accel * tick_s

    def payout_mps(self, height_m: float, goal_m: float | None, max_mps: float) -> float:
        """The next speed toward `goal_m`, or toward a standstill if there is none."""
        now = self._now
        if not self._planning:
            now.current_position = [height_m]
            self._planning = True
        now.max_velocity = [min(max_mps, _PLAN_SHARE * self._spec.max_speed)]
        stopping = goal_m is None
        now.control_interface = ControlInterface.Velocity if stopping else ControlInterface.Position
        now.target_position = [0.0 if goal_m is None else goal_m]
        self._planner.update(now, self._next)
        self._next.pass_to_input(now)
        (planned_m,), (rising_mps,) = now.current_position, now.current_velocity
        if stopping:
            planned_m = height_m + rising_mps * self._spec.lag_s
            now.current_position = [planned_m]
            if abs(rising_mps) < 1e-9:
                self._correction_mps = 0.0
                return 0.0
        behind_m = planned_m - rising_mps * self._spec.lag_s - height_m
        wanted_mps = clamp(_CORRECTION_PER_S * behind_m, _MAX_CORRECTION_MPS)
        self._correction_mps += clamp(wanted_mps - self._correction_mps, self._correction_step_mps)
        return -rising_mps - self._correction_mps

    def restart(self) -> None:
        """Forget the plan: the drive was stopped by something else."""
        self._now.current_velocity = self._now.current_acceleration = [0.0]
        self._planning = False
        self._correction_mps = 0.0
