"""Rope offset and damping, from how the load responds to one drive's measured motion.

They are the values that best predict each reading from those before it. Unlike a free run of the
model, that is not led astray by gusts, or by a controller that chases them.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.optimize import least_squares

from cranelab.core.crane_model import pendulum_radps
from cranelab.core.units import Floats
from cranelab.studies.fit.findings import Comparison, Finding, NotIdentifiable, covariance
from cranelab.studies.fit.log import MIN_ROWS, Axis, AxisLog, Priors, Series
from cranelab.studies.fit.swing_filter import predict_readings

MIN_SWINGS = 2
_STEP_S = 0.04
_MAX_GAIN_ERROR = 0.25
_MAX_DAMPING = 0.3
_MAX_UNEXPLAINED = 0.25  # of the sway's variance, beyond the sensor's noise
_SETTLING_READINGS = 4  # one for each of the filter's states


class _Parameters(NamedTuple):
    offset_m: float
    damping_ratio: float
    log_gusts: float  # of the rate at which the variance of the disturbance grows
    gain: float  # of the sway's response to the drive: 1, if signs and units are right
    latency_s: float  # of the sway's readings behind the drive's


@dataclass(frozen=True, slots=True, kw_only=True)
class SwingFit:
    offset: Finding
    damping: Finding
    rope_m: float  # the encoder's mean over the fit
    comparison: Comparison


def period_s(length_m: float) -> float:
    return math.tau / pendulum_radps(length_m)


def fit_swing(axis: Axis, signals: AxisLog, rope_m: Series | None, priors: Priors) -> SwingFit:
    """The rope offset and damping that one axis shows. Raises `NotIdentifiable`."""
    if isinstance(signals.sway, str):
        raise NotIdentifiable(signals.sway)
    assert rope_m is not None
    sway = sway_m = signals.sway.thinned(_STEP_S)
    if len(sway.time_s) < MIN_ROWS:
        raise NotIdentifiable("the log is too short")
    arm_m = None
    if signals.sway_unit == "deg":  # an angle does not grow with the rope, so its arm is fixed
        arm_m = float(rope_m.values.mean())
        sway_m = Series(sway.time_s, arm_m * np.sin(np.radians(sway.values)))
    model = _Model(signals.position_m, rope_m, sway_m, arm_m, priors)
    mean_m, shortest_m = float(model.rope_m.mean()), float(model.rope_m.min())
    seen_s = np.minimum(np.diff(sway_m.time_s), period_s(mean_m) / 4).sum()
    if (swings := seen_s / period_s(mean_m)) < MIN_SWINGS:
        shown = f"{math.floor(10 * swings) / 10} swings ({seen_s:.1f} s)"
        raise NotIdentifiable(f"sway was measured for {shown}, and it takes {MIN_SWINGS}")
    if np.std(model.sway_m.values) < 1.5 * model.noise_m:
        raise NotIdentifiable("the load did not swing by more than the sensor's noise")
    low = _Parameters(-0.7 * shortest_m, -0.1, -30.0, -100.0, -1.0)
    high = _Parameters(3 * mean_m + 5, 1.0, -4.0, 100.0, 1.0)
    # Strong gusts make the filter forget quickly, so that a period far off still finds its way.
    starts = [
        _Parameters(share * shortest_m, 0.01, -12.0, gain, 0.0)
        for share in (0.0, -0.5, -0.25, 0.4, 1.0)
        for gain in (1.0, -1.0)
    ]
    start = min(starts, key=lambda trial: float(np.square(model.innovations(trial)).sum()))
    found = least_squares(
        model.innovations, start, bounds=(low, high), x_scale=(0.1, 0.01, 2, 0.1, 0.05), max_nfev=60
    )
    best, kept = _Parameters(*found.x), [0, 1, 3, 4]
    # A model that cannot follow the readings has no minimum, and the solver stops where it began.
    if not model.unexplained_share(best) <= _MAX_UNEXPLAINED:
        raise NotIdentifiable(
            f"no pendulum under the {axis} moves like this sway; check the units of the position,"
            " the sway, the rope's length and the time"
        )
    errors = np.sqrt(covariance(found.jac[:, kept], found.fun).diagonal()).tolist()
    offset_error_m, damping_error, gain_error, _ = errors
    if best.gain < -3 * gain_error:
        raise NotIdentifiable(
            f"the sway has the wrong sign: it must be positive when the load is on the side that "
            f"the {axis}'s position counts up toward"
        )
    if abs(best.gain - 1) > max(_MAX_GAIN_ERROR, 3 * gain_error):
        cause = f"the sway is {best.gain:.2g} times what the {axis}'s motion would cause"
        raise NotIdentifiable(f"{cause}; check the units of both")
    if best.damping_ratio > _MAX_DAMPING or found.active_mask[:2].any():
        raise NotIdentifiable(
            "the sway does not move like a pendulum on a rope of about this length"
        )
    run_m = model.free_run_m(best) + np.median(sway_m.values)
    return SwingFit(
        offset=Finding("rope_offset_m", float(best.offset_m), offset_error_m),
        damping=Finding("sway_damping_ratio", float(best.damping_ratio), damping_error),
        rope_m=mean_m,
        comparison=Comparison(
            title=f"Sway along the {axis}",
            unit=signals.sway_unit,
            measured=sway,
            modelled=np.degrees(np.arcsin(np.clip(run_m / arm_m, -1, 1))) if arm_m else run_m,
        ),
    )


class _Model:
    """The pendulum under the logged drive, for any trial parameters."""

    def __init__(
        self,
        position_m: Series,
        rope_m: Series,
        sway_m: Series,
        arm_m: float | None,
        priors: Priors,
    ) -> None:
        self._arm_m = arm_m
        self._prior_sigmas = (priors.sway_gain, priors.sway_latency_s)
        self.sway_m = Series(sway_m.time_s, sway_m.values - np.median(sway_m.values))
        # Steps between the readings too, wherever they are far apart.
        steps = np.ceil(np.diff(sway_m.time_s) / _STEP_S - 0.25).clip(1).astype(int)
        self._read = np.append(0, np.cumsum(steps))
        self._time_s = np.interp(np.arange(self._read[-1] + 1), self._read, sway_m.time_s)
        self._readings_m = np.full(len(self._time_s), np.nan)
        self._readings_m[self._read] = self.sway_m.values
        self._drive_m = PchipInterpolator(*position_m)
        self._span_s = position_m.time_s[[0, -1]]
        self.rope_m = rope_m.at(self._time_s)
        # Third differences of white noise have 20 times its variance, and little of a swing's.
        self.noise_m = max(float(np.std(np.diff(sway_m.values, 3))) / math.sqrt(20), 2e-4)

    def innovations(self, numbers: Floats | _Parameters) -> Floats:
        """The innovations, scaled so that least squares maximises the likelihood at any noise."""
        trial = _Parameters(*numbers)
        expected_m, variance_m2 = self._predict(trial, self._readings_m, np.zeros(4))
        sigma_m = np.sqrt(np.abs(variance_m2[self._read]))
        innovations = (self.sway_m.values - expected_m[self._read]) / sigma_m
        # A free swing says nothing of gain or latency, and these then keep them in place.
        penalties = np.std(innovations) * np.divide(
            (trial.gain - 1, trial.latency_s), self._prior_sigmas
        )
        return np.append(innovations, penalties) * np.exp(np.log(sigma_m).mean()) / self.noise_m

    def unexplained_share(self, trial: _Parameters) -> float:
        """The variance of the innovations beyond the noise, over that of the sway."""
        expected_m, _ = self._predict(trial, self._readings_m, np.zeros(4))
        innovations_m = (self.sway_m.values - expected_m[self._read])[_SETTLING_READINGS:]
        return float((np.mean(innovations_m**2) - self.noise_m**2) / np.var(self.sway_m.values))

    def free_run_m(self, trial: _Parameters) -> Floats:
        """The model's open-loop run, from the initial state that fits the readings best."""
        unread = np.full(len(self._time_s), np.nan)

        def residuals_m(start: Floats) -> Floats:
            expected_m, _ = self._predict(trial._replace(gain=1.0), unread, np.insert(start, 2, 0))
            return expected_m[self._read] - self.sway_m.values

        return self.sway_m.values + least_squares(residuals_m, np.zeros(3), max_nfev=30).fun

    def _predict(
        self, trial: _Parameters, readings_m: Floats, start: Floats
    ) -> tuple[Floats, Floats]:
        time_s = self._time_s - trial.latency_s
        inside_s = np.clip(time_s, *self._span_s)
        drive_m = self._drive_m(inside_s)
        beyond = np.flatnonzero(time_s != inside_s)  # the drive is taken to keep its speed there
        drive_m[beyond] += self._drive_m(inside_s[beyond], 1) * (time_s - inside_s)[beyond]
        length_m = self.rope_m + trial.offset_m
        return predict_readings(
            self._time_s,
            trial.gain * drive_m,
            length_m,
            np.full(len(time_s), self._arm_m) if self._arm_m else length_m,
            readings_m,
            trial.damping_ratio,
            self.noise_m,
            math.exp(trial.log_gusts),
            start,
        )
