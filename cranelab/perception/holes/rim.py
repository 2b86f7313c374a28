"""The compiled inside of the aperture fit. Shifts are counted in steps, outward from the hole."""

import numba
import numpy as np

from cranelab.core.containers import APERTURE_CHAMFER_M, CASTING_PLATE_M
from cranelab.core.units import Floats

SHIFTS = 5  # tried to each side

_RESIDUAL_FLOOR = 0.02  # of the contrast: no profile is believed to fit better than this
# Where too few pixels show them, chamfer and wall take these shares of the way from hollow to top.
_USUAL = (0.85, 0.2)
_USUAL_SAMPLES = 0.6
_TOP_WEIGHT = 0.3  # rust makes the top plate the least even of the four


@numba.njit(cache=True, nogil=True, fastmath=True)
def match_profiles(
    profiles: Floats, across_m: Floats, runs: Floats, step_m: float, blur_m: float
) -> tuple[Floats, Floats]:
    """For each profile and shift: the log of the residual, and how much darker the hollow is.

    A sum of logs lets a clean profile count for much, and one across a shadow's edge for little.
    """
    count, samples = profiles.shape
    costs, contrasts = np.empty((count, 2 * SHIFTS + 1)), np.empty((count, 2 * SHIFTS + 1))
    usual = np.array([[_USUAL[0] - 1, 0, 1, -_USUAL[0]], [_USUAL[1] - 1, 1, 0, -_USUAL[1]]])
    prior = np.zeros((4, 5))
    for i in range(4):
        for j in range(4):
            prior[i, j] = _USUAL_SAMPLES * (usual[0, i] * usual[0, j] + usual[1, i] * usual[1, j])
    equations, greys = np.empty((4, 5)), np.empty(4)
    for profile in range(count):
        # Where the chamfer's foot and the wall's foot appear on the top plane.
        throat_m = -runs[profile] * APERTURE_CHAMFER_M
        bottom_m = min(-runs[profile] * CASTING_PLATE_M, throat_m)
        for shift in range(2 * SHIFTS + 1):
            equations[:] = prior
            energy = 0.0
            for sample in range(samples):
                out_m, grey = across_m[profile, sample], profiles[profile, sample]
                weight = _TOP_WEIGHT if out_m > APERTURE_CHAMFER_M + blur_m / 2 else 1.0
                at_m = out_m - (shift - SHIFTS) * step_m
                top = _beyond((at_m - max(APERTURE_CHAMFER_M, throat_m)) / blur_m)
                throat = _beyond((at_m - throat_m) / blur_m)
                bottom = _beyond((at_m - bottom_m) / blur_m)
                # The shares of hollow, wall, chamfer and top in this sample, then its grey.
                row = (1 - bottom, bottom - throat, throat - top, top, grey)
                energy += weight * grey**2
                for i in range(4):
                    for j in range(i, 5):
                        equations[i, j] += weight * row[i] * row[j]
            residual = max(energy - _solve(equations, greys), 0.0) / samples
            costs[profile, shift] = np.log(residual + _RESIDUAL_FLOOR**2)
            contrasts[profile, shift] = greys[3] - greys[0]
    return costs, contrasts


@numba.njit(cache=True, nogil=True, fastmath=True)
def place_outline(costs: Floats, design: Floats, growth_cost: float) -> Floats:
    """The x, y, turn and growth that suit all profiles together. `design` turns them into shifts.

    Alone, a profile may take the chamfer's outer edge for its inner one.
    """
    best, trial, min_cost = np.zeros(4), np.zeros(4), np.inf
    for x in range(-SHIFTS, SHIFTS + 1):
        for y in range(-SHIFTS, SHIFTS + 1):
            trial[0], trial[1] = x, y
            cost = _total(costs, design, trial)
            if cost < min_cost:
                min_cost, best = cost, trial.copy()
    stride = 1.0
    while stride > 0.05:
        before = min_cost
        for unknown in range(4):
            for move in (-stride, stride):
                trial[:] = best
                trial[unknown] += move
                cost = _total(costs, design, trial) + growth_cost * trial[3] ** 2
                if cost < min_cost:
                    min_cost, best = cost, trial.copy()
        if not min_cost < before:
            stride /= 2
    return best


@numba.njit(cache=True, nogil=True)
def at_shifts(curves: Floats, shifts: Floats) -> Floats:
    return np.array([_between(curves, k, shifts[k]) for k in range(len(curves))])


@numba.njit(cache=True, fastmath=True)
def _total(costs: Floats, design: Floats, outline: Floats) -> float:
    total = 0.0
    for k in range(len(costs)):
        shift = 0.0
        for unknown in range(4):
            shift += design[k, unknown] * outline[unknown]
        total += _between(costs, k, shift)
    return total


@numba.njit(cache=True, inline="always")
def _between(curves: Floats, row: int, shift: float) -> float:
    """On the parabola through the three nearest shifts."""
    place = min(max(shift + SHIFTS, 0.0), 2.0 * SHIFTS)
    middle = min(max(int(place + 0.5), 1), 2 * SHIFTS - 1)
    before, at, after = curves[row, middle - 1], curves[row, middle], curves[row, middle + 1]
    off = place - middle
    return at + off * (after - before) / 2 + off**2 * (before - 2 * at + after) / 2


@numba.njit(cache=True, inline="always")
def _beyond(blurs: float) -> float:
    share = min(max(blurs + 0.5, 0.0), 1.0)
    return share * share * (3 - 2 * share)


@numba.njit(cache=True, inline="always")
def _solve(equations: Floats, answer: Floats) -> float:
    """Four normal equations, from their upper triangle. LAPACK's call would cost more than this.

    Returns the sum of squares that the answer explains.
    """
    explained = 0.0
    for i in range(4):
        equations[i, i] += 1e-9
        explained += equations[i, 4] ** 2 / equations[i, i]
        for below in range(i + 1, 4):
            factor = equations[i, below] / equations[i, i]
            for j in range(below, 5):
                equations[below, j] -= factor * equations[i, j]
    for i in range(3, -1, -1):
        answer[i] = equations[i, 4]
        for j in range(i + 1, 4):
            answer[i] -= equations[i, j] * answer[j]
        answer[i] /= equations[i, i]
    return explained
