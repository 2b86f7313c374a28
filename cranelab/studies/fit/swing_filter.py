"""A load on a rope of changing length, under a moving trolley, followed by a Kalman filter.

With the angle θ, the trolley's speed v and the momentum p = L²θ' + vL cos θ,

    p' = v (L' cos θ − Lθ' sin θ) − gL (sin θ − w) − 2ζω L²θ'

which needs no second derivative of a noisy signal. The wind's push w, as a share of the weight,
is a random walk. The sensor reads its arm times sin θ, from an unknown zero. The arm is L, unless
it is an angle that is measured.
"""

import math

import numba
import numpy as np

from cranelab.core.units import GRAVITY_MPS2, Floats, Vec2


@numba.njit(cache=True)
def follow(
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
    """The sway expected at each time from the readings before it, and that guess's variance.

    `sway_m` is NaN where there is no reading. `start` is θ, θ', w and the sensor's zero, and
    `gusts_per_s` is how fast the variance of w grows.
    """
    expected_m, variance_m2 = np.empty(len(time_s)), np.empty(len(time_s))
    state = start.copy()
    state[1] *= rope_m[0] ** 2
    # Wide enough for any swing, and for a log that starts with the trolley at speed.
    spread = np.diag(np.array([0.2, 4 * rope_m[0], 0.02, 1.0]) ** 2)
    cross = np.empty(4)
    for i in range(len(time_s)):
        if i:
            dt_s = time_s[i] - time_s[i - 1]
            length_m = (rope_m[i] + rope_m[i - 1]) / 2
            rates = ((drive_m[i] - drive_m[i - 1]) / dt_s, (rope_m[i] - rope_m[i - 1]) / dt_s)
            drag_per_s = 2 * damping_ratio * math.sqrt(GRAVITY_MPS2 / length_m)
            _advance(state, length_m, rates, drag_per_s, dt_s)
            _widen(spread, length_m, drag_per_s, dt_s)
            spread[2, 2] += gusts_per_s * dt_s
        slope_m = arm_m[i] * math.cos(state[0])
        for row in range(4):
            cross[row] = spread[row, 0] * slope_m + spread[row, 3]
        expected_m[i] = arm_m[i] * math.sin(state[0]) + state[3]
        variance_m2[i] = cross[0] * slope_m + cross[3] + noise_m**2
        if not math.isnan(sway_m[i]):
            for row in range(4):
                state[row] += cross[row] * (sway_m[i] - expected_m[i]) / variance_m2[i]
                for column in range(4):
                    spread[row, column] -= cross[row] * cross[column] / variance_m2[i]
    return expected_m, variance_m2


@numba.njit(cache=True)
def _advance(state: Floats, length_m: float, rates: Vec2, drag_per_s: float, dt_s: float) -> None:
    """Half a step of θ, a whole one of p, and half of θ: that adds no damping of its own."""
    speed_mps, payout_mps = rates
    angle, momentum = state[0], state[1]
    angle += dt_s / 2 * (momentum - speed_mps * length_m * math.cos(angle)) / length_m**2
    sin, cos = math.sin(angle), math.cos(angle)
    carried = speed_mps * length_m * cos
    push = speed_mps * payout_mps * cos - GRAVITY_MPS2 * length_m * (sin - state[2])
    loss_per_s = drag_per_s + speed_mps * sin / length_m
    momentum += dt_s * (push - loss_per_s * (momentum - carried)) / (1 + loss_per_s * dt_s / 2)
    state[0], state[1] = angle + dt_s / 2 * (momentum - carried) / length_m**2, momentum


@numba.njit(cache=True)
def _widen(spread: Floats, length_m: float, drag_per_s: float, dt_s: float) -> None:
    """The same step for small angles, on the covariance's rows and then its columns."""
    drift, kick = dt_s / 2 / length_m**2, dt_s * GRAVITY_MPS2 * length_m
    for _ in range(2):
        for column in range(4):
            angle, momentum = spread[0, column], spread[1, column]
            angle += drift * momentum
            momentum += kick * (spread[2, column] - angle) - drag_per_s * dt_s * momentum
            spread[0, column], spread[1, column] = angle + drift * momentum, momentum
        for row in range(4):
            for column in range(row):
                spread[row, column], spread[column, row] = spread[column, row], spread[row, column]
