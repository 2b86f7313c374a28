"""Jerk-limited hoisting to a height, replanned at every tick."""

from ruckig import InputParameter, OutputParameter, Ruckig, RuckigError

from cranelab.core.crane import AxisSpec
from cranelab.core.units import clamp

_PLAN_SHARE = 0.9  # of each limit; the rest is for the correction
_CORRECTION_PER_S = 1.0
MAX_CORRECTION_MPS = 0.03
STANDSTILL_MPS = 0.01


def braking_distance_m(spec: AxisSpec, speed_mps: float, tick_s: float) -> float:
    """How far the hoist runs on if the next command is a stop."""
    delay_s = tick_s + spec.behind_s + spec.max_accel / spec.max_jerk / 2
    return speed_mps * delay_s + speed_mps**2 / (2 * spec.max_accel)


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
        # The drive's own ramp trails a changing reference, on top of its lag.
        self._delay_s = spec.behind_s + spec.max_accel / spec.max_jerk / 4

    def payout_mps(
        self, height_m: float, measured_mps: float, goal_m: float, max_mps: float
    ) -> float:
        """The next speed toward `goal_m`. After a `stop`, zero until the drive has come to rest."""
        now = self._now
        if not self._planning:
            # A plan from rest, given to a drive that is still moving, would overshoot its goal.
            if abs(measured_mps) > STANDSTILL_MPS:
                return 0.0
            now.current_position = [height_m]
            now.current_velocity = now.current_acceleration = [0.0]
            self._planning, self._correction_mps = True, 0.0
        now.max_velocity = [min(max_mps, _PLAN_SHARE * self._spec.max_speed)]
        now.target_position = [goal_m]
        try:
            self._planner.update(now, self._next)
        except RuckigError:  # it can fail on rounding, at the very edge of its limits
            return self.stop()
        self._next.pass_to_input(now)
        (planned_m,), (rising_mps,) = now.current_position, now.current_velocity
        behind_m = planned_m - rising_mps * self._delay_s - height_m
        wanted_mps = clamp(_CORRECTION_PER_S * behind_m, MAX_CORRECTION_MPS)
        self._correction_mps += clamp(wanted_mps - self._correction_mps, self._correction_step_mps)
        return clamp(-rising_mps - self._correction_mps, self._spec.max_speed)

    def follow(self, height_m: float) -> None:
        """Plan on from wherever a driver has taken the hoist."""
        self._now.current_position = [height_m]
        if not self._planning:
            self._now.current_velocity = self._now.current_acceleration = [0.0]
            self._planning = True

    def stop(self) -> float:
        """Drop the plan. Nothing stops the drive sooner than its own ramp."""
        self._planning = False
        return 0.0
