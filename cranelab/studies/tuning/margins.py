"""Stability margins of any controller on the crane model, with the loop broken at one drive.

The controller is a black box, whose impulse responses are measured about a steady error.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cranelab.core.crane import CraneSpec
from cranelab.core.crane_model import AxisModel
from cranelab.core.protocols import Controller
from cranelab.core.signals import Estimate, Speeds
from cranelab.core.units import TICK_S, Floats, clamp

_SETTLE_TICKS = 100
_MEMORY_TICKS = 400  # what is left of an impulse after this is an integral, or nothing
_IMPULSE = 1e-6
_LOWEST_RADPS = 1e-5  # below any integral's corner
_MIN_DAMPING = 1e-4  # keeps the swing's poles off the path that is followed
STEP_S = 30.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Margins:
    """Gain, phase and delay margins. None means no such limit, or an unstable loop."""

    stable: bool
    gain_up_db: float | None = None
    gain_down_db: float | None = None
    phase_deg: float | None = None
    delay_s: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Bench:
    """A controller on one axis, with the other two at their goals."""

    new_controller: Callable[[], Controller]
    spec: CraneSpec
    axes: list[AxisModel]
    rope_m: float
    index: int

    def started(self) -> Callable[[Floats], float]:
        """A fresh controller, as a function of this axis's error, rate, sway and applied speed."""
        controller, (x, y, skew) = self.new_controller(), (axis.omega_radps for axis in self.axes)
        controller.reset(self.spec)

        def speed(inputs: Floats) -> float:
            table = np.zeros((4, 3))
            table[:, self.index] = inputs
            error, rate, sway, applied = ((a, b, c) for a, b, c in table.tolist())
            estimate = Estimate(
                error=error,
                error_rate=rate,
                sway=sway,
                frequency_radps=(x, y, skew),
                rope_length_m=self.rope_m,
            )
            return float(
                controller.step(estimate, (0.0, 0.0, 0.0), Speeds(*applied), TICK_S)[self.index]
            )

        return speed

    def impulses(self, error: float) -> Floats:
        """The impulse responses to one tick of error, rate, sway and applied speed: 4 × ticks."""
        controller, inputs = self.started(), np.zeros((_SETTLE_TICKS + _MEMORY_TICKS + 1, 4))
        inputs[:, 0] = error
        for tick in range(1, len(inputs)):
            inputs[tick, 3] = controller(inputs[tick - 1])
        responses = []
        for channel in range(4):
            controller, perturbed = self.started(), inputs[:-1].copy()
            perturbed[_SETTLE_TICKS, channel] += _IMPULSE
            responses.append(np.array([controller(row) for row in perturbed]) - inputs[1:, 3])
        return np.array(responses)[:, _SETTLE_TICKS:] / _IMPULSE

    def step_response(self, size: float) -> Floats:
        """The share of a step that is done at each tick, within the drive's limits."""
        controller, drive = self.started(), self.spec.axes.horizontal[self.index]
        a, b, *_ = self.axes[self.index].discrete(TICK_S)
        state, applied, done = np.zeros(len(a)), 0.0, []
        state[0] = -size
        for _ in range(round(STEP_S / TICK_S)):
            done.append(1 + state[0] / size)
            setpoint = controller(np.append(state[:3], applied))
            applied += clamp(setpoint - applied, drive.max_accel * TICK_S)
            applied = clamp(applied, drive.max_speed)
            state = a @ state + b[:, 0] * applied
        return np.array(done)


class OpenLoop:
    """The loop's frequency response, `gain`, at the frequencies `radps`."""

    def __init__(self, axis: AxisModel, impulses: Floats) -> None:
        axis = replace(axis, damping_ratio=max(axis.damping_ratio, _MIN_DAMPING))
        near = axis.damping_ratio * np.sinh(np.linspace(-6, 6, 200))
        spread = np.geomspace(_LOWEST_RADPS, math.pi / TICK_S, 1500)
        self.radps = np.union1d(spread, axis.omega_radps * (1 + near[np.abs(near) < 0.5]))
        s = 1j * self.radps
        back = np.exp(-s * TICK_S)
        controller = _transform(impulses, back)
        held = axis.frequency_response(self.radps) * (1 - back) / (s * TICK_S)
        # Feedback from the last command is a loop inside the controller, and stays closed.
        inner, outer = 1 - controller[3] * back, -(controller[:3] * held).sum(axis=0)
        self._characteristic = inner + outer
        self.gain = outer / inner

    def margins(self) -> Margins:
        if not self._is_stable():
            return Margins(stable=False)
        log_gain, phase = np.log(np.abs(self.gain) + 1e-300), np.unwrap(np.angle(self.gain))
        lags_rad = (_where_zero(log_gain, phase) + math.pi) % math.tau
        delays_s = lags_rad / _where_zero(log_gain, self.radps)
        # cos(phase / 2) is zero where the phase is an odd number of half turns.
        room_db = -20 / math.log(10) * _where_zero(np.cos(phase / 2), log_gain)
        return Margins(
            stable=True,
            gain_up_db=_least(room_db[room_db > 0]),
            gain_down_db=_least(-room_db[(room_db < 0) & (room_db > -60)]),
            phase_deg=_least(np.degrees(np.minimum(lags_rad, math.tau - lags_rad))),
            delay_s=_least(delays_s),
        )

    def _is_stable(self) -> bool:
        """Nyquist's test: the phase of 1 + L must rise by a quarter turn for each integrator."""
        sizes, phase = np.abs(self._characteristic), np.unwrap(np.angle(self._characteristic))
        slope = math.log(sizes[0] / sizes[1]) / math.log(self.radps[1] / self.radps[0])
        integrators = round(slope) if math.isfinite(slope) else 0
        unwound = phase[-1] - phase[0] - integrators * math.pi / 2
        return integrators >= 1 and bool(abs(unwound) < math.pi / 2)


def _transform(impulses: Floats, back: Any) -> Any:
    """The z-transform at `back` = 1/z. A response that has stopped changing goes on for ever."""
    last, earlier = impulses[:, -1], impulses[:, impulses.shape[1] // 2]
    lasting = np.where(
        (np.abs(last - earlier) < 0.1 * np.abs(last)) & (np.abs(last) > 1e-8), last, 0
    )
    fading = np.polynomial.polynomial.polyval(back, (impulses - lasting[:, None]).T)
    return fading + lasting[:, None] / (1 - back)


def _where_zero(signal: Floats, values: Floats) -> Floats:
    at = np.flatnonzero(np.sign(signal[:-1]) != np.sign(signal[1:]))
    share = signal[at] / (signal[at] - signal[at + 1])
    return values[at] + share * (values[at + 1] - values[at])


def _least(values: Floats) -> float | None:
    return float(values.min()) if len(values) else None
