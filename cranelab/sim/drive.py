"""A speed-controlled drive: a jerk-limited ramp, then a first-order lag."""

import math
from dataclasses import replace

import numba

from cranelab.core.crane import AxisSpec
from cranelab.core.units import Vec2, Vec3, clamp

_REQUESTS_EVERY_S = 0.02


class Drive:
    def __init__(self, spec: AxisSpec, position: float, dt_s: float) -> None:
        self.spec = spec
        self.position = position
        self.speed = 0.0
        self._dt_s = dt_s
        self._catch_up = 1 - math.exp(-dt_s / spec.lag_s) if spec.lag_s > 0 else 1.0
        self._limits = (float(spec.max_accel), float(spec.max_jerk), dt_s)
        self._ramp_spec = replace(spec, lag_s=0.0)
        self._reference = 0.0
        self._forced: float | None = None
        self._ramp_speed = 0.0
        self._ramp_accel = 0.0
        self.step()  # compile before the loop; at rest it changes nothing

    def request(self, speed: float) -> None:
        """Set the speed reference. Limit switches slow the axis before either end of travel."""
        if math.isnan(speed):
            speed = 0.0
        # The axis follows the ramp, `lag_s` behind, so it is the ramp that must stop in time.
        spec, sign = self._ramp_spec, math.copysign(1, speed)
        room = sign * (spec.travel[speed > 0] - self.position - self.speed * self.spec.lag_s)
        # Braking cannot begin until the next request, nor while it is still speeding up.
        accel = max(sign * self._ramp_accel, 0.0)
        delay_s = _REQUESTS_EVERY_S + accel / spec.max_jerk
        room -= (max(sign * self._ramp_speed, 0.0) + accel * delay_s / 2) * delay_s
        self._reference = clamp(speed, min(spec.max_speed, spec.stopping_speed(room)))

    def force(self, speed: float | None) -> None:
        """Move at this speed whatever is requested, until it is given None."""
        self._forced = speed

    def step(self) -> None:
        if self._forced is not None:
            self.speed = self._ramp_speed = self._forced
            self.position += self.speed * self._dt_s
            return
        self._ramp_speed, self._ramp_accel = _ramp(
            self._reference, self._ramp_speed, self._ramp_accel, self._limits
        )
        self.speed += (self._ramp_speed - self.speed) * self._catch_up
        self.position += self.speed * self._dt_s

    @property
    def encoder(self) -> float:
        return round(self.position / self.spec.encoder_step) * self.spec.encoder_step


@numba.njit(cache=True)
def _ramp(reference: float, speed: float, accel: float, limits: Vec3) -> Vec2:
    """The ramp's speed and acceleration one step on."""
    max_accel, max_jerk, dt_s = limits
    gap, jerk_step = reference - speed, max_jerk * dt_s
    # The acceleration that, eased away at the jerk limit over whole steps, just closes the gap.
    steps = math.floor(math.sqrt(0.25 + 2 * abs(gap) / (jerk_step * dt_s)) - 0.5)
    easing = abs(gap) / (dt_s * (steps + 1)) + jerk_step * steps / 2
    wanted = math.copysign(min(easing, max_accel), gap)
    accel = min(max(wanted, accel - jerk_step), accel + jerk_step)
    return speed + accel * dt_s, accel
