"""Jerk-limited hoisting to a height, replanned at every tick."""

import math

from ruckig import InputParameter, OutputParameter, Ruckig, RuckigError

from cranelab.control.params import DEFAULT_PARAMS, HoistParams
from cranelab.core.axes import AxisSpec
from cranelab.core.units import clamp


def braking_distance_m(spec: AxisSpec, speed_mps: float, tick_s: float) -> float:
    """How far the hoist runs on if the next command is a stop."""
    return speed_mps * _reaction_s(spec, tick_s) + speed_mps**2 / (2 * spec.max_accel)


def max_lowering_mps(spec: AxisSpec, room_m: float, tick_s: float) -> float:
    """The speed whose braking distance is `room_m`."""
    delay_s, accel = _reaction_s(spec, tick_s), spec.max_accel
    return accel * (math.sqrt(delay_s**2 + 2 * max(room_m, 0.0) / accel) - delay_s)


def _reaction_s(spec: AxisSpec, tick_s: float) -> float:
    return tick_s + spec.behind_s + spec.max_accel / spec.max_jerk / 2


class Hoist:
    """The hoist's controller: a time-optimal trajectory, and slow feedback on its height error.

    payout = −planned speed − k·(planned height, as the drive lags it, − height)
    """

    def __init__(
        self, spec: AxisSpec, tick_s: float, params: HoistParams = DEFAULT_PARAMS.hoist
    ) -> None:
        self._spec, self._params = spec, params
        self._planner = Ruckig(1, tick_s)
        self._now, self._next = InputParameter(1), OutputParameter(1)
        self._now.max_acceleration = [self._params.plan_share * spec.max_accel]
        self._now.max_jerk = [self._params.plan_share * spec.max_jerk]
        self._planning = False
        self._correction_mps = 0.0
        self._correction_step_mps = (
            params.correction_share * (1 - self._params.plan_share) * spec.max_accel * tick_s
        )
        # The drive's own ramp trails a changing setpoint, on top of its lag.
        self._delay_s = spec.behind_s + spec.max_accel / spec.max_jerk / 4

    def payout_mps(
        self, height_m: float, measured_mps: float, goal_m: float, max_mps: float
    ) -> float:
        """The next speed toward `goal_m`. After a `stop`, zero until the drive has come to rest."""
        now = self._now
        if not self._planning:
            # A plan from rest, given to a drive that is still moving, would overshoot its goal.
            if abs(measured_mps) > self._params.standstill_mps:
                return 0.0
            now.current_position = [height_m]
            now.current_velocity = now.current_acceleration = [0.0]
            self._planning, self._correction_mps = True, 0.0
        now.max_velocity = [min(max_mps, self._params.plan_share * self._spec.max_speed)]
        now.target_position = [goal_m]
        try:
            self._planner.update(now, self._next)
        except RuckigError:  # it can fail on rounding, at the very edge of its limits
            return self.stop()
        self._next.pass_to_input(now)
        (planned_m,), (rising_mps,) = now.current_position, now.current_velocity
        behind_m = planned_m - rising_mps * self._delay_s - height_m
        wanted_mps = clamp(
            self._params.correction_per_s * behind_m, self._params.max_correction_mps
        )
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
