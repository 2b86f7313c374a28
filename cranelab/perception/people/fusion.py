"""Mean-shift fusion of the windows that hit one person, over position and scale."""

import math

import numba
import numpy as np
from numpy.typing import NDArray

from cranelab.core.units import Floats
from cranelab.perception.people.hog import ASPECT

MAX_WINDOWS = 4096  # the best are fused; the work grows as the square
_SIGMAS = (0.06, 0.12, math.log(1.2))  # across and down in heights of the body, and in log height
_SCORE_SPREAD = 0.35  # a window that scores this much less than another has 1/e of its weight
_SUPPORT = 0.1  # a person is hit by many windows, and a look-alike by few
_MAX_STEPS = 20
_HIDDEN_SHARE = 0.65  # of the smaller of two boxes; more than this in common is one person


def fuse(bodies: Floats, scores: Floats) -> tuple[Floats, Floats, NDArray[np.intp]]:
    """One body and score for each person, best first, and the index of its best window.

    A body is its middle's x and y, then the logarithms of its height and width, in pixels.
    """
    order = np.argsort(-scores, kind="stable")[:MAX_WINDOWS]
    bodies, scores = bodies[order].astype(float), scores[order].astype(float)
    weights = np.exp(np.maximum((scores - scores.max(initial=-np.inf)) / _SCORE_SPREAD, -200))
    modes, leaders, shares = _modes(bodies, weights)
    fused = scores[leaders] + _SUPPORT * np.log(shares)
    ranked = np.argsort(-fused, kind="stable")
    kept = ranked[_unhidden(modes[ranked])]
    return modes[kept], fused[kept], order[leaders[kept]]


@numba.njit(cache=True, nogil=True)
def _modes(bodies: Floats, weights: Floats) -> tuple[Floats, NDArray[np.intp], Floats]:
    """Each mode, the best window that climbs to it, and their total weight over that window's."""
    modes, count = np.empty_like(bodies), 0
    leaders, shares = np.empty(len(bodies), np.intp), np.zeros(len(bodies))
    per_height = np.exp(-bodies[:, 2])
    for index in range(len(bodies)):
        mode = _climb(bodies[index], bodies, per_height, weights)
        found = 0
        while found < count and _distance2(mode, modes[found], math.exp(-mode[2])) > 1:
            found += 1
        if found == count:
            modes[count], leaders[count] = mode, index
            count += 1
        shares[found] += weights[index] / weights[leaders[found]]
    return modes[:count], leaders[:count], shares[:count]


@numba.njit(cache=True, nogil=True)
def _climb(start: Floats, bodies: Floats, per_height: Floats, weights: Floats) -> Floats:
    """Up the density of windows, each of which has a kernel as large as its own body."""
    here, total = start.copy(), np.empty(4)
    for _ in range(_MAX_STEPS):
        total[:], mass = 0.0, 0.0
        for index in range(len(bodies)):
            if abs(here[0] - bodies[index, 0]) * per_height[index] > 4 * _SIGMAS[0]:
                continue
            distance2 = _distance2(here, bodies[index], per_height[index])
            if distance2 < 16:
                weight = weights[index] * math.exp(-distance2 / 2)
                mass += weight
                for axis in range(4):
                    total[axis] += weight * bodies[index, axis]
        if mass == 0:
            break
        total /= mass
        step2 = _distance2(here, total, math.exp(-here[2]))
        here[:] = total
        if step2 < 1e-3:
            break
    return here


@numba.njit(cache=True, nogil=True)
def _distance2(first: Floats, second: Floats, per_height: float) -> float:
    across = (first[0] - second[0]) * per_height / _SIGMAS[0]
    down = (first[1] - second[1]) * per_height / _SIGMAS[1]
    return across**2 + down**2 + ((first[2] - second[2]) / _SIGMAS[2]) ** 2


@numba.njit(cache=True, nogil=True)
def _unhidden(bodies: Floats) -> NDArray[np.bool_]:
    """Legs and arms have modes of their own, inside the body's."""
    heights = np.exp(bodies[:, 2])
    kept = np.ones(len(bodies), np.bool_)
    for index in range(len(bodies)):
        for better in range(index):
            if not kept[better]:
                continue
            shorter, mean = (
                min(heights[index], heights[better]),
                (heights[index] + heights[better]) / 2,
            )
            across = mean - abs(bodies[index, 0] - bodies[better, 0]) / ASPECT
            down = mean - abs(bodies[index, 1] - bodies[better, 1])
            if (
                min(max(across, 0), shorter) * min(max(down, 0), shorter)
                > _HIDDEN_SHARE * shorter**2
            ):
                kept[index] = False
                break
    return kept
