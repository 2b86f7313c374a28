"""The compiled inside of the aperture fit. Shifts are counted in steps, outward from the hole."""

import numba
import numpy as np

from cranelab.core.containers import APERTURE_CHAMFER_M, CASTING_PLATE_M
from cranelab.core.units import Floats, Pixels

SHIFTS = 5  # tried to each side

_ROUNDING = 0.25  # grey levels squared: no profile is believed to fit better than this
# Where too few pixels show them, chamfer and wall take these shares of the way from hollow to top.
_USUAL = (0.8, 0.25)
_USUAL_SAMPLES = 0.25


@numba.njit(cache=True, nogil=True, fastmath=True)
def match_profiles(
    profiles: Pixels, across_m: Floats, runs: Floats, step_m: float, blur_m: float
) -> tuple[Floats, Floats]:
    """For each profile and shift: the mean square misfit, and how much darker the hollow is."""
    count, samples = profiles.shape
    misfits, contrasts = np.empty((2, count, 2 * SHIFTS + 1))
    usual = np.array([[_USUAL[0] - 1, 0, 1, -_USUAL[0]], [_USUAL[1] - 1, 1, 0, -_USUAL[1]]])
    prior = np.zeros((4, 5))
    for i in range(4):
        for j in range(4):
            prior[i, j] = _USUAL_SAMPLES * (usual[0, i] * usual[0, j] + usual[1, i] * usual[1, j])
    equations, greys = np.empty((4, 5)), np.empty(4)
    for profile in range(count):
        throat_m = -runs[profile] * APERTURE_CHAMFER_M
        bottom_m = min(-runs[profile] * CASTING_PLATE_M, throat_m)
        for shift in range(2 * SHIFTS + 1):
            equations[:] = prior
            energy = 0.0
            for sample in range(samples):
                at_m = across_m[profile, sample] - (shift - SHIFTS) * step_m
                top = _beyond((at_m - max(APERTURE_CHAMFER_M, throat_m)) / blur_m)
                throat, bottom = (
                    _beyond((at_m - throat_m) / blur_m),
                    _beyond((at_m - bottom_m) / blur_m),
                )
                # The shares of hollow, wall, chamfer and top in this sample, then its grey.
                row = (
                    1 - bottom,
                    bottom - throat,
                    throat - top,
                    top,
                    float(profiles[profile, sample]),
                )
                energy += row[4] ** 2
                for i in range(4):
                    for j in range(5):
                        equations[i, j] += row[i] * row[j]
            explained = _solve(equations, greys)
            misfits[profile, shift] = max(energy - explained, 0.0) / samples + _ROUNDING
            contrasts[profile, shift] = greys[3] - greys[0]
    return misfits, contrasts


@numba.njit(cache=True, nogil=True)
def agreed_shifts(misfits: Floats, contrasts: Floats, design: Floats) -> tuple[Floats, Floats]:
    """Each profile's best shift near where all together put the outline, and a trust of 0 to 1.

    Alone, a profile may take the chamfer's outer edge for its inner one.
    """
    count, last = len(misfits), 2 * SHIFTS
    costs = np.log(misfits)
    least, agreed = np.inf, (0, 0)
    for x in range(-SHIFTS, SHIFTS + 1):
        for y in range(-SHIFTS, SHIFTS + 1):
            cost = 0.0
            for k in range(count):
                cost += costs[
                    k, min(max(round(SHIFTS + design[k, 0] * x + design[k, 1] * y), 0), last)
                ]
            if cost < least:
                least, agreed = cost, (x, y)
    shifts, trusts = np.empty((2, count))
    for k in range(count):
        at = round(SHIFTS + design[k, 0] * agreed[0] + design[k, 1] * agreed[1])
        at, misfit = min(max(at, 1), last - 1), misfits[k]
        while at < last - 1 and misfit[at + 1] < misfit[at]:
            at += 1
        while at > 1 and misfit[at - 1] < misfit[at]:
            at -= 1
        bend = max(misfit[at - 1] - 2 * misfit[at] + misfit[at + 1], 1e-9)
        shifts[k] = at - SHIFTS + min(max((misfit[at - 1] - misfit[at + 1]) / (2 * bend), -1), 1)
        signal = max(contrasts[k, at], 0.0) ** 2
        trusts[k] = signal / (signal + 9 * misfit[at])
    return shifts, trusts


@numba.njit(cache=True, nogil=True)
def robust_fit(design: Floats, shifts: Floats, trusts: Floats) -> tuple[Floats, Floats]:
    """Least squares, reweighted for Cauchy errors of one step. Returns the fit and the residuals."""
    count, unknowns = design.shape
    fit, residuals, weights = np.empty(unknowns), np.empty(count), trusts.copy()
    for _ in range(5):
        equations = 0.01 * np.eye(unknowns, unknowns + 1)
        for k in range(count):
            for i in range(unknowns):
                for j in range(unknowns):
                    equations[i, j] += weights[k] * design[k, i] * design[k, j]
                equations[i, unknowns] += weights[k] * design[k, i] * shifts[k]
        _solve(equations, fit)
        for k in range(count):
            residuals[k] = shifts[k]
            for i in range(unknowns):
                residuals[k] -= design[k, i] * fit[i]
            weights[k] = trusts[k] / (1 + residuals[k] ** 2)
    return fit, residuals


@numba.njit(cache=True, inline="always")
def _beyond(blurs: float) -> float:
    share = min(max(blurs + 0.5, 0.0), 1.0)
    return share * share * (3 - 2 * share)


@numba.njit(cache=True, fastmath=True)
def _solve(equations: Floats, answer: Floats) -> float:
    """Normal equations, in place; a LAPACK call would cost ten times as much at this size.

    Returns the sum of squares that the answer explains.
    """
    size, explained = len(answer), 0.0
    for i in range(size):
        equations[i, i] += 1e-9
        explained += equations[i, size] ** 2 / equations[i, i]
        for below in range(i + 1, size):
            factor = equations[below, i] / equations[i, i]
            for j in range(i, size + 1):
                equations[below, j] -= factor * equations[i, j]
    for i in range(size - 1, -1, -1):
        answer[i] = equations[i, size]
        for j in range(i + 1, size):
            answer[i] -= equations[i, j] * answer[j]
        answer[i] /= equations[i, i]
    return explained
