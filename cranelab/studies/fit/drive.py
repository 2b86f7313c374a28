"""A drive's lag and delay, from how its position follows its speed commands."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numba
import numpy as np
from scipy.optimize import OptimizeResult, least_squares

from cranelab.core.units import Floats, Vec3
from cranelab.scenarios.crane import Trolley
from cranelab.sim.drive import ramp
from cranelab.studies.fit.findings import Comparison, Finding, NotIdentifiable, covariance
from cranelab.studies.fit.log import Axis, Series

_WINDOW_S = 0.2  # speeds are means over this, so that an encoder's steps average out
_MIN_CHANGE_MPS = 0.02
_SETTLING_S = 3.0
_MIN_LAG_S = 0.0025  # half the longest physics step
_MAX_RESIDUAL_SHARE = 0.25  # of the speed's own spread
_MAX_GAIN_ERROR = 0.1
_MAX_COST_RATIO = 0.7  # of a fit with free ramps to one with the stated ramps, to be taken


@dataclass(frozen=True, slots=True, kw_only=True)
class DriveFit:
    lag: Finding
    delay: Finding
    both: Finding  # their sum, which is known far better than either
    ramps: tuple[Finding, ...]  # none if the stated ones fit
    comparison: Comparison


def fit_drive(
    axis: Axis, position_m: Series, command_mps: Series, stated: Trolley, step_s: float
) -> DriveFit:
    """The lag and delay that one axis shows. Raises `NotIdentifiable`.

    `stated` gives the ramp's limits, and `step_s` the simulator's step.
    """
    model = _Model(position_m.thinned(_WINDOW_S), command_mps, stated.speed_mps, step_s)
    speed_mps = model.measured.values
    if np.ptp(command_mps.values) < _MIN_CHANGE_MPS:
        raise NotIdentifiable(f"its command never changed by {_MIN_CHANGE_MPS} m/s")
    if len(speed_mps) < 10:
        raise NotIdentifiable("the log is too short")
    if np.ptp(speed_mps) < _MIN_CHANGE_MPS / 2:
        raise NotIdentifiable("it was commanded, but its speed did not change")
    ramps = [math.log(stated.accel_mps2), math.log(stated.jerk_mps3)]

    def completed(numbers: Floats) -> Floats:
        return np.append(numbers, ramps[len(numbers) - 2 :])

    def residuals_mps(numbers: Floats) -> Floats:
        return model.residuals_mps(completed(numbers))

    found = _solve(residuals_mps, [[0.1, 0.15]])
    # A wrong ramp would pass for lag, so each limit is fitted too if that explains much more.
    steepest = math.log(np.abs(np.gradient(speed_mps, model.measured.time_s)).max().clip(0.03, 9))
    for starts in ([ramps[:1], [steepest - 0.2]], [ramps, [steepest - 0.2, steepest + 1.2]]):
        freed = _solve(residuals_mps, [[0.1, 0.15, *start] for start in starts])
        if freed.cost < _MAX_COST_RATIO * found.cost:
            found = freed
    modelled_mps = model.speed_mps(completed(found.x))
    _check(axis, stated, speed_mps, modelled_mps, found.fun)
    spread = covariance(found.jac, found.fun)
    values, errors = found.x.tolist(), np.sqrt(spread.diagonal()).tolist()
    lag_ms, both_ms = 1000 * values[0], 1000 * values[1]
    # Each of the two lies between nothing and their sum, however little else is known.
    max_ms = abs(both_ms) + 1000 * errors[1]
    delay_error_s = math.sqrt(max(spread[0, 0] + spread[1, 1] - 2 * spread[0, 1], 0.0))
    return DriveFit(
        lag=Finding(f"{axis}.lag_ms", lag_ms, min(1000 * errors[0], max_ms)),
        delay=Finding(f"{axis}.delay_ms", both_ms - lag_ms, min(1000 * delay_error_s, max_ms)),
        both=Finding("", both_ms, 1000 * errors[1]),
        ramps=tuple(
            Finding(f"{axis}.{key}", math.exp(value), math.exp(value) * error)
            for key, value, error in zip(
                ("accel_mps2", "jerk_mps3"), values[2:], errors[2:], strict=False
            )
        ),
        comparison=Comparison(
            title=f"Speed of the {axis}",
            unit="m/s",
            measured=model.measured,
            modelled=modelled_mps,
            command=command_mps,
        ),
    )


def _solve(residuals: Callable[[Floats], Floats], starts: list[list[float]]) -> OptimizeResult:
    """Lag, and lag plus delay, in seconds; then perhaps the logarithms of acceleration and jerk."""
    count = len(starts[0])
    low, high = (
        [_MIN_LAG_S, -0.5, math.log(0.02), math.log(0.05)],
        [3, 3, math.log(10), math.log(100)],
    )
    bounds = np.array([low[:count], high[:count]])
    fits = (
        least_squares(
            residuals,
            np.clip(start, *bounds),
            bounds=bounds,
            jac="3-point",
            x_scale=0.1,
            max_nfev=40,
        )
        for start in starts
    )
    return min(fits, key=lambda fit: fit.cost)


def _gain(measured_mps: Floats, modelled_mps: Floats) -> float:
    return float(measured_mps @ modelled_mps / (modelled_mps @ modelled_mps + 1e-12))


def _check(
    axis: Axis, stated: Trolley, measured_mps: Floats, modelled_mps: Floats, residuals_mps: Floats
) -> None:
    gain = _gain(measured_mps, modelled_mps)
    if np.std(residuals_mps) > _MAX_RESIDUAL_SHARE * np.std(measured_mps):
        raise NotIdentifiable(
            "its speed does not follow its commands closely enough, or is too noisy"
        )
    if gain < 0:
        raise NotIdentifiable("it moves against its commands: one of the two has the wrong sign")
    if abs(gain - 1) > _MAX_GAIN_ERROR:
        limit = f"crane.{axis}.speed_mps, which is {stated.speed_mps:g}"
        raise NotIdentifiable(
            f"it moves {gain:.2f} times as fast as it should; check units, and {limit}"
        )


class _Model:
    def __init__(
        self, position_m: Series, command_mps: Series, max_mps: float, step_s: float
    ) -> None:
        edges_s, speed_mps = position_m.time_s, np.diff(position_m.values)
        speed_mps = speed_mps / np.diff(edges_s)
        self._start_mps = 0.0
        if len(speed_mps) and abs(first_mps := float(speed_mps[:3].mean())) > 0.1:
            # It was already moving, on commands from before the log began.
            settled = np.searchsorted(edges_s, edges_s[0] + _SETTLING_S)
            self._start_mps, edges_s, speed_mps = first_mps, edges_s[settled:], speed_mps[settled:]
        self._edges_s, self._step_s = edges_s, step_s
        self.measured = Series((edges_s[1:] + edges_s[:-1]) / 2, speed_mps)
        first_s = max(command_mps.time_s[0], position_m.time_s[0])
        self._time_s = np.arange(first_s, position_m.time_s[-1] + 1, step_s)
        newest = np.searchsorted(command_mps.time_s, self._time_s + 1e-6) - 1
        self._setpoint_mps = command_mps.values[newest].clip(-max_mps, max_mps)

    def speed_mps(self, numbers: Floats) -> Floats:
        lag_s, both_s, log_accel, log_jerk = numbers
        limits = (math.exp(log_accel), math.exp(log_jerk), self._step_s)
        position_m = _position_m(self._setpoint_mps, self._start_mps, lag_s, limits)
        at_edges_m = np.interp(self._edges_s - (both_s - lag_s), self._time_s, position_m)
        return np.diff(at_edges_m) / np.diff(self._edges_s)

    def residuals_mps(self, numbers: Floats) -> Floats:
        """The residuals after the best scale, so that a wheel worn by 1% does not pass for lag."""
        modelled_mps, measured_mps = self.speed_mps(numbers), self.measured.values
        weights = np.minimum(np.diff(self._edges_s) / _WINDOW_S, 1.0)  # short windows are noisy
        return (measured_mps - _gain(measured_mps, modelled_mps) * modelled_mps) * weights


@numba.njit(cache=True)
def _position_m(setpoint_mps: Floats, start_mps: float, lag_s: float, limits: Vec3) -> Floats:
    """The simulator's own drive, over a whole log at once."""
    dt_s = limits[2]
    catch_up = dt_s / (lag_s + dt_s / 2)  # 1 − exp(−dt / lag), but with a slope at a lag near 0
    position_m = np.zeros(len(setpoint_mps))
    speed_mps, ramp_mps, ramp_mps2 = start_mps, start_mps, 0.0
    for i in range(1, len(position_m)):
        ramp_mps, ramp_mps2 = ramp(setpoint_mps[i - 1], ramp_mps, ramp_mps2, limits)
        speed_mps += (ramp_mps - speed_mps) * catch_up
        position_m[i] = position_m[i - 1] + speed_mps * dt_s
    return position_m
