"""A speed-controlled drive: a jerk-limited ramp, then a first-order lag."""

import math

import numba

from cranelab.core.crane import AxisSpec
from cranelab.core.units import Vec2, clamp


class Drive:
    def __init__(self, spec: AxisSpec, position: float, dt_s: float) -> None:
        self.spec = spec
        self.position = position
        self.speed = 0.0
        self._dt_s = dt_s
        self._catch_up = 1 - math.exp(-dt_s / spec.lag_s) if spec.lag_s > 0 else 1.0
        self._limits = (float(spec.max_speed), float(spec.max_accel), float(spec.max_jerk), dt_s)
        self._reference = 0.0
        self._ramp_speed = 0.0
        self._ramp_accel = 0.0
        self.step()  # compile before the loop; at rest it changes nothing

    def request(self, speed: float) -> None:
        """Set the speed reference. Limit switches slow the axis before either end of travel."""
        low, high = self.spec.travel
        room = high - self.position if speed > 0 else self.position - low
        self._reference = clamp(speed, min(self.spec.max_speed, self.spec.stopping_speed(room)))

    def step(self) -> None:
        self._ramp_speed, self._ramp_accel = _ramp(
            self._reference, self._ramp_speed, self._ramp_accel, self._limits
        )
        self.speed += (self._ramp_speed - self.speed) * self._catch_up
        self.position += self.speed * self._dt_s

    @property
    def encoder(self) -> float:
        return round(self.position / self.spec.encoder_step) * self.spec.encoder_step


@numba.njit(cache=True)
def _ramp(reference: float, speed: float, accel: float, limits: tuple[float, ...]) -> Vec2:
    """The ramp's speed and acceleration one step on."""
    max_speed, max_accel, max_jerk, dt_s = limits
    gap, jerk_step = reference - speed, max_jerk * dt_s
    # The most acceleration that the jerk limit can still take away before the gap closes.
    easing = math.sqrt(jerk_step**2 / 4 + 2 * max_jerk * abs(gap)) - jerk_step / 2
    wanted = math.copysign(min(abs(gap) / dt_s, easing, max_accel), gap)
    accel = min(max(wanted, accel - jerk_step), accel + jerk_step)
    return min(max(speed + accel * dt_s, -max_speed), max_speed), accel
