"""Whether an axis does what it was told: its speed against its command, and against its encoder."""

import math
from collections import deque

from cranelab.core.axes import AxisSpec
from cranelab.core.units import TICK_S, clamp

_CREEP_S = 0.8  # a small departure trips once it has made up this long at the tolerance
_MEMORY_S = 5.0
_HARDEST_SHARE = 2.0  # of its acceleration
_NO_ROUNDING = 1e6


class _Model:
    """A drive's ramp, and the lag behind it."""

    def __init__(self, spec: AxisSpec, max_jerk: float) -> None:
        self._spec, self._max_jerk = spec, max_jerk
        self._accel = self._ramp = self._speed = 0.0

    def step(self, reference: float, dt_s: float) -> float:
        if dt_s > 0:
            gap, jerk = reference - self._ramp, self._max_jerk
            max_accel = min(self._spec.max_accel, math.sqrt(2 * jerk * abs(gap)))
            self._accel += clamp(clamp(gap / dt_s, max_accel) - self._accel, jerk * dt_s)
            self._ramp += self._accel * dt_s
            self._speed -= (self._ramp - self._speed) * math.expm1(
                -dt_s / (self._spec.lag_s + 1e-9)
            )
        return self._speed


class Following:
    """The speed must lie among the recent commands and what a drive would make of them."""

    def __init__(self, spec: AxisSpec, tolerance: float, delay_s: float) -> None:
        self._max_accel = _HARDEST_SHARE * spec.max_accel
        self._tolerance, self._window_s = tolerance, delay_s + spec.behind_s
        # A drive's rounding of its ramps is seldom known, so it may have any up to the stated one.
        self._models = [_Model(spec, spec.max_jerk), _Model(spec, _NO_ROUNDING)]
        self._recent: deque[tuple[float, ...]] = deque()  # time, command and models
        self._crept = self._slipped = 0.0
        self._last: tuple[float, float, float] | None = None

    def commanded(self, now_s: float, speed: float) -> None:
        dt_s = now_s - self._recent[-1][0] if self._recent else TICK_S
        self._recent.append((now_s, speed, *(model.step(speed, dt_s) for model in self._models)))
        while self._recent[0][0] < now_s - self._window_s:
            self._recent.popleft()

    def departure(self, measured_s: float, position: float, speed: float) -> str:
        """What is wrong, or nothing."""
        last, self._last = self._last, (measured_s, position, speed)
        if last is None or (dt_s := measured_s - last[0]) < 0:
            return ""
        expected = [value for _, *values in self._recent for value in values] or [0.0]
        beyond = speed - min(max(speed, min(expected)), max(expected))
        kept = math.exp(-dt_s / _MEMORY_S)
        self._crept = kept * self._crept + beyond * dt_s
        self._slipped = kept * self._slipped + position - last[1] - (speed + last[2]) / 2 * dt_s
        if abs(speed - last[2]) > self._tolerance + self._max_accel * max(dt_s, TICK_S):
            return "its speed departs from its command, with a jolt"
        if abs(beyond) > self._tolerance or abs(self._crept) > _CREEP_S * self._tolerance:
            return "its speed departs from its command"
        # A reading's time is uncertain by about a tick, which is a distance when it moves fast.
        if abs(self._slipped) > _CREEP_S * self._tolerance + 0.05 * abs(speed):
            return "its position does not follow its speed"
        return ""
