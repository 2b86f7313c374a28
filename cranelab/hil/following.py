"""Whether an axis does what it was told: its speed against its command, and against its encoder."""

import math
from collections import deque

from cranelab.core.crane import AxisSpec
from cranelab.core.units import clamp

_CREEP_S = 0.8  # a small departure trips once it has made up this long at the tolerance
_MEMORY_S = 5.0


class Following:
    """The speed must lie between the recent commands and a ramped, lagged model of the drive."""

    def __init__(self, spec: AxisSpec, tolerance: float, delay_s: float) -> None:
        self._spec, self._tolerance = spec, tolerance
        # The model has no jerk limit, which puts the real ramp this far behind it.
        self._window_s = delay_s + spec.max_accel / spec.max_jerk
        self._recent: deque[tuple[float, float, float]] = deque()  # time, command and model
        self._ramp = self._model = self._crept = self._slipped = 0.0
        self._last: tuple[float, float, float] | None = None

    def commanded(self, now_s: float, speed: float) -> None:
        dt_s = now_s - self._recent[-1][0] if self._recent else 0.0
        self._ramp += clamp(speed - self._ramp, self._spec.max_accel * dt_s)
        self._model += (self._ramp - self._model) * -math.expm1(-dt_s / (self._spec.lag_s + 1e-9))
        self._recent.append((now_s, speed, self._model))
        while self._recent[0][0] < now_s - self._window_s:
            self._recent.popleft()

    def departure(self, measured_s: float, position: float, speed: float) -> str:
        """What is wrong, or nothing."""
        last, self._last = self._last, (measured_s, position, speed)
        if last is None or (dt_s := measured_s - last[0]) < 0:
            return ""
        expected = [value for _, *pair in self._recent for value in pair] or [0.0]
        beyond = speed - min(max(speed, min(expected)), max(expected))
        kept = math.exp(-dt_s / _MEMORY_S)
        self._crept = kept * self._crept + beyond * dt_s
        self._slipped = kept * self._slipped + position - last[1] - (speed + last[2]) / 2 * dt_s
        if abs(beyond) > self._tolerance or abs(self._crept) > _CREEP_S * self._tolerance:
            return "its speed departs from its command"
        # A reading's time is uncertain by about a tick, which is a distance when it moves fast.
        if abs(self._slipped) > _CREEP_S * self._tolerance + 0.05 * abs(speed):
            return "its position does not follow its speed"
        return ""
