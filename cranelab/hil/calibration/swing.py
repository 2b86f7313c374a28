"""How a hanging load answers its drive."""

import numba
import numpy as np

from cranelab.core.units import Floats, Vec2


@numba.njit(cache=True)
def response(
    time_s: Floats, drive: Floats, omega_radps: Floats, damping_ratio: float, start: Vec2
) -> Floats:
    """The load's position at each time, in the drive's unit, from a position and a speed.

    It obeys  load'' = ω² (drive − load) + 2 ζ ω (drive' − load').  The trapezoidal rule takes
    uneven steps, and adds no delay or damping of its own.
    """
    load = np.empty(len(time_s))
    load[0], speed = start
    for i in range(1, len(time_s)):
        half_s = (time_s[i] - time_s[i - 1]) / 2
        before, after = omega_radps[i - 1], omega_radps[i]
        drag_per_s = damping_ratio * (before + after)
        pull = before**2 * (drive[i - 1] - load[i - 1]) + after**2 * (drive[i] - load[i - 1])
        free = 2 * speed + half_s * pull + drag_per_s * (drive[i] - drive[i - 1])
        moved = half_s * free / (1 + half_s * drag_per_s + (half_s * after) ** 2)
        load[i], speed = load[i - 1] + moved, moved / half_s - speed
    return load


def free_swings(time_s: Floats, omega_radps: Floats, damping_ratio: float) -> Floats:
    """2 × n: the swings of amplitude 1, a quarter period apart, that make up any other."""
    still = np.zeros(len(time_s))
    starts = ((1.0, 0.0), (0.0, float(omega_radps[0])))
    return np.array([response(time_s, still, omega_radps, damping_ratio, one) for one in starts])
