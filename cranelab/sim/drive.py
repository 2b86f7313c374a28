"""A speed-controlled drive: a jerk-limited ramp, then a first-order lag."""

import math

from cranelab.core.crane import AxisSpec
from cranelab.core.units import clamp


class Drive:
    def __init__(self, spec: AxisSpec, position: float, dt_s: float) -> None:
        self.spec = spec
        self.position = position
        self.speed = 0.0
        self._dt_s = dt_s
        self._catch_up = 1 - math.exp(-dt_s / spec.lag_s) if spec.lag_s > 0 else 1.0
        self._reference = 0.0
        self._ramp_speed = 0.0
        self._ramp_accel = 0.0

    def request(self, speed: float) -> None:
        """Set the speed reference. Limit switches slow the axis before either end of travel."""
        low, high = self.spec.travel
        room = high - self.position if speed > 0 else self.position - low
        self._reference = clamp(speed, min(self.spec.max_speed, self.spec.stopping_speed(room)))

    def step(self) -> None:
        dt_s, spec = self._dt_s, self.spec
        gap = self._reference - self._ramp_speed
        jerk_step = spec.max_jerk * dt_s
        # The most acceleration that the jerk limit can still take away before the gap closes.
        easing = math.sqrt(jerk_step**2 / 4 + 2 * spec.max_jerk * abs(gap)) - jerk_step / 2
        wanted = clamp(gap / dt_s, min(easing, spec.max_accel))
        self._ramp_accel += clamp(wanted - self._ramp_accel, jerk_step)
        self._ramp_speed = clamp(self._ramp_speed + self._ramp_accel * dt_s, spec.max_speed)
        self.speed += (self._ramp_speed - self.speed) * self._catch_up
        self.position += self.speed * dt_s

    @property
    def encoder(self) -> float:
        return round(self.position / self.spec.encoder_step) * self.spec.encoder_step
