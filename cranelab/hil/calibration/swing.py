"""How a hanging load answers its drive."""

import numba
import numpy as np

from cranelab.core.crane_model import swing_derivatives
from cranelab.core.units import Floats, Vec2

_derivatives = numba.njit(cache=True)(swing_derivatives)


@numba.njit(cache=True)
def response(
    time_s: Floats, drive: Floats, omega_radps: Floats, damping_ratio: float, start: Vec2
) -> Floats:
    """The load's position at each time, in the drive's unit, from a position and a speed.

    It integrates the crane model by the trapezoidal rule, which takes uneven steps, and adds no
    delay or damping of its own.
    """
    load = np.empty(len(time_s))
    load[0], speed = start
    for i in range(1, len(time_s)):
        half_s = (time_s[i] - time_s[i - 1]) / 2
        before, after = omega_radps[i - 1], omega_radps[i]
        drive_speed = (drive[i] - drive[i - 1]) / (2 * half_s)
        # The accelerations at both ends, were the load to stay where it is.
        first = _derivatives(before, damping_ratio, 0.0, load[i - 1] - drive[i - 1], drive_speed)[1]
        last = _derivatives(after, damping_ratio, 0.0, load[i - 1] - drive[i], drive_speed)[1]
        implicit = 1 + half_s * damping_ratio * (before + after) + (half_s * after) ** 2
        moved = half_s * (2 * speed + half_s * (first + last)) / implicit
        load[i], speed = load[i - 1] + moved, moved / half_s - speed
    return load


def free_swings(time_s: Floats, omega_radps: Floats, damping_ratio: float) -> Floats:
    """2 × n: the swings of amplitude 1, a quarter period apart, that make up any other."""
    still = np.zeros(len(time_s))
    starts = ((1.0, 0.0), (0.0, float(omega_radps[0])))
    return np.array([response(time_s, still, omega_radps, damping_ratio, one) for one in starts])
