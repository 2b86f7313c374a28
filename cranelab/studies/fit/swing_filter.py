"""An extended Kalman filter on the crane model's large-angle form, over a whole log.

The state is the angle θ, its momentum, the disturbance w and the sensor's zero. w is a random walk.
The sensor reads its arm times sin θ. The arm is the rope's length, unless it measures an angle.
"""

import math

import numba
import numpy as np

from cranelab.core.crane_model import large_angle_step
from cranelab.core.units import Floats

_step = numba.njit(cache=True)(large_angle_step)
_SMALL = 1e-9  # a state at which the step is linear


@numba.njit(cache=True)
def predict_readings(
    time_s: Floats,
    drive_m: Floats,
    rope_m: Floats,
    arm_m: Floats,
    sway_m: Floats,
    damping_ratio: float,
    noise_m: float,
    gusts_per_s: float,
    start: Floats,
) -> tuple[Floats, Floats]:
    """The sway predicted at each time from the readings before it, and the innovation's variance.

    `sway_m` is NaN where there is no reading. `start` is θ, θ', w and the sensor's zero, and
    `gusts_per_s` is how fast the variance of w grows.
    """
    expected_m, variance_m2 = np.empty(len(time_s)), np.empty(len(time_s))
    state = start.copy()
    state[1] *= rope_m[0] ** 2
    # Wide enough for any swing, and for a log that starts with the trolley at speed.
    covariance = np.diag(np.array([0.2, 4 * rope_m[0], 0.02, 1.0]) ** 2)
    cross = np.empty(4)
    for i in range(len(time_s)):
        if i:
            dt_s = time_s[i] - time_s[i - 1]
            length_m = (rope_m[i] + rope_m[i - 1]) / 2
            speeds_mps = ((drive_m[i] - drive_m[i - 1]) / dt_s, (rope_m[i] - rope_m[i - 1]) / dt_s)
            before = (state[0], state[1], state[2])
            state[0], state[1] = _step(before, length_m, speeds_mps, damping_ratio, dt_s)
            _propagate(covariance, length_m, damping_ratio, dt_s)
            covariance[2, 2] += gusts_per_s * dt_s
        slope_m = arm_m[i] * math.cos(state[0])
        for row in range(4):
            cross[row] = covariance[row, 0] * slope_m + covariance[row, 3]
        expected_m[i] = arm_m[i] * math.sin(state[0]) + state[3]
        variance_m2[i] = cross[0] * slope_m + cross[3] + noise_m**2
        if not math.isnan(sway_m[i]):
            for row in range(4):
                state[row] += cross[row] * (sway_m[i] - expected_m[i]) / variance_m2[i]
                for column in range(4):
                    covariance[row, column] -= cross[row] * cross[column] / variance_m2[i]
    return expected_m, variance_m2


@numba.njit(cache=True)
def _propagate(p: Floats, length_m: float, damping_ratio: float, dt_s: float) -> None:
    """P ← F P Fᵀ in place, where F is the step's Jacobian about hanging still."""
    by_angle = _step((_SMALL, 0.0, 0.0), length_m, (0.0, 0.0), damping_ratio, dt_s)
    by_momentum = _step((0.0, _SMALL, 0.0), length_m, (0.0, 0.0), damping_ratio, dt_s)
    by_wind = _step((0.0, 0.0, _SMALL), length_m, (0.0, 0.0), damping_ratio, dt_s)
    for _ in range(2):
        for column in range(4):
            angle, momentum, wind = p[0, column], p[1, column], p[2, column]
            for row in range(2):
                moved = by_angle[row] * angle + by_momentum[row] * momentum + by_wind[row] * wind
                p[row, column] = moved / _SMALL
        for row in range(4):
            for column in range(row):
                p[row, column], p[column, row] = p[column, row], p[row, column]
