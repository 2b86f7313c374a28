"""A speed-controlled drive: a delay, a jerk-limited ramp, a first-order lag, and backlash."""

import math
from collections import deque
from dataclasses import dataclass, replace

import numba

from cranelab.core.axes import AxisSpec
from cranelab.core.units import Vec2, Vec3, clamp

_REQUESTS_EVERY_S = 0.02


@dataclass(frozen=True, slots=True, kw_only=True)
class DriveNonidealities:
    """A drive's dead band, backlash and encoder offset, in the axis's own unit."""

    dead_band: float = 0.0
    backlash: float = 0.0
    encoder_offset: float = 0.0


class Drive:
    def __init__(
        self,
        spec: AxisSpec,
        position: float,
        dt_s: float,
        nonidealities: DriveNonidealities = DriveNonidealities(),
    ) -> None:
        self.spec = spec
        self.position = self._motor = position
        self.speed = 0.0
        self.drift = 0.0  # of the encoder, each second
        self._dt_s, self._nonidealities = dt_s, nonidealities
        self._encoder_offset = nonidealities.encoder_offset
        self._half_backlash = nonidealities.backlash / 2
        self._lag_gain = 1 - math.exp(-dt_s / spec.lag_s) if spec.lag_s > 0 else 1.0
        self._limits = (float(spec.max_accel), float(spec.max_jerk), dt_s)
        self._ramp_spec = replace(spec, lag_s=0.0, delay_s=0.0)
        self._delay_steps, self._steps = round(spec.delay_s / dt_s), 0
        self._delayed: deque[tuple[int, float]] = deque()
        self._setpoint = 0.0
        self._forced: float | None = None
        self._ramp_speed = 0.0
        self._ramp_accel = 0.0
        ramp(0.0, 0.0, 0.0, self._limits)  # compile before the loop

    def request(self, speed: float) -> None:
        """Set the speed setpoint."""
        passed = speed if abs(speed) >= self._nonidealities.dead_band else 0.0  # NaN is 0 too
        self._delayed.append((self._steps + self._delay_steps, passed))

    def force(self, speed: float | None) -> None:
        """Move at this speed whatever is requested, until it is given None."""
        self._forced = speed

    def step(self) -> None:
        while self._delayed and self._delayed[0][0] <= self._steps:
            self._take(self._delayed.popleft()[1])
        self._steps += 1
        if self._forced is None:
            if self._ramp_accel or self._ramp_speed != self._setpoint:
                self._ramp_speed, self._ramp_accel = ramp(
                    self._setpoint, self._ramp_speed, self._ramp_accel, self._limits
                )
            self.speed += (self._ramp_speed - self.speed) * self._lag_gain
        else:
            self.speed = self._ramp_speed = self._forced
        self._motor = motor = self._motor + self.speed * self._dt_s
        if motor - self._half_backlash > self.position:
            self.position = motor - self._half_backlash
        elif motor + self._half_backlash < self.position:
            self.position = motor + self._half_backlash
        if self.drift:
            self._encoder_offset += self.drift * self._dt_s

    @property
    def encoder(self) -> float:
        """The encoder's reading. It is on the motor, and so does not see the backlash."""
        step = self.spec.encoder_step
        return round((self._motor + self._encoder_offset) / step) * step

    def _take(self, speed: float) -> None:
        """Take a setpoint, which limit switches cut near either end of travel."""
        if not speed:
            self._setpoint = 0.0
            return
        # The axis follows the ramp, `lag_s` behind, so it is the ramp that must stop in time.
        spec, sign = self._ramp_spec, math.copysign(1, speed)
        room = sign * (spec.travel[speed > 0] - self._motor - self.speed * self.spec.lag_s)
        # Braking cannot begin until the next request, nor while it is still speeding up.
        accel = max(sign * self._ramp_accel, 0.0)
        delay_s = _REQUESTS_EVERY_S + accel / spec.max_jerk
        room -= (max(sign * self._ramp_speed, 0.0) + accel * delay_s / 2) * delay_s
        self._setpoint = clamp(speed, min(spec.max_speed, spec.stopping_speed(room)))


@numba.njit(cache=True)
def ramp(setpoint: float, speed: float, accel: float, limits: Vec3) -> Vec2:
    """The ramp's speed and acceleration one step on."""
    max_accel, max_jerk, dt_s = limits
    gap, jerk_step = setpoint - speed, max_jerk * dt_s
    # The acceleration that, eased away at the jerk limit over whole steps, just closes the gap.
    steps = math.floor(math.sqrt(0.25 + 2 * abs(gap) / (jerk_step * dt_s)) - 0.5)
    easing = abs(gap) / (dt_s * (steps + 1)) + jerk_step * steps / 2
    wanted = math.copysign(min(easing, max_accel), gap)
    accel = min(max(wanted, accel - jerk_step), accel + jerk_step)
    return speed + accel * dt_s, accel
