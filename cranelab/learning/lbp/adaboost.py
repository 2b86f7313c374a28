"""Real AdaBoost over LBP histograms of sub-regions, with floors that make it a soft cascade."""

from collections.abc import Callable

import numba
import numpy as np
from numpy.typing import NDArray

from cranelab.core.units import Floats, Pixels
from cranelab.perception.holes.lbp import VOTES, WINDOW_PX
from cranelab.perception.holes.lbp_model import LbpModel

_SHAPES_PX = ((3, 3), (4, 4), (6, 6), (3, 8), (8, 3), (4, 12), (10, 4))
_FIRST_SHAPES_PX = ((3, 3), (4, 4), (2, 8), (8, 2))  # every window pays for the first few
_FIRST_ROUNDS = 6
_CANDIDATES = 40
_SHRINKAGE = 0.5
_HELD_OUT = 0.2
_SLACK = 1e-3
_LOST_POSITIVES = 0.025  # what the floors may cost; a hole gets several windows


def boost(
    positives: Pixels,
    negatives: Pixels,
    rounds: int,
    rng: np.random.Generator,
    on_round: Callable[[int], None] = lambda done: None,
) -> LbpModel:
    """Windows are n × 24 × 24 codes. The last positives are not fitted, and set the floors.

    Floors set on fitted windows would be too high for new ones.
    """
    windows = np.ascontiguousarray(np.concatenate((positives, negatives)).transpose(1, 2, 0))
    is_hole = np.arange(windows.shape[2]) < len(positives)
    held_out = slice(round((1 - _HELD_OUT) * len(positives)), len(positives))
    prior = np.where(is_hole, 0.5 / held_out.start, 0.5 / len(negatives))
    prior[held_out] = 0
    scores = np.zeros(len(is_hole))
    chosen, trace = [], []
    for index in range(rounds):
        margins = np.where(is_hole, scores, -scores)
        # Capped, so that a few windows that no one could call do not take over.
        emphasis = prior * np.exp(-np.maximum(margins, np.quantile(margins, 0.002)))
        emphasis /= emphasis.sum()
        first = index < _FIRST_ROUNDS
        regions = _regions(
            _FIRST_SHAPES_PX if first else _SHAPES_PX, _CANDIDATES * (5 if first else 1), rng
        )
        fits = [(region, *_fit_weak(windows, is_hole, emphasis, region)) for region in regions]
        region, _, weights, votes, picks = min(fits, key=lambda fit: fit[1])
        scores += _SHRINKAGE * votes[picks]
        chosen.append((region, weights, _SHRINKAGE * votes))
        trace.append(scores[held_out].copy())
        on_round(index + 1)
    regions, weights, votes = map(np.array, zip(*chosen, strict=True))
    return LbpModel(
        regions=regions,
        weights=weights.astype(np.float32),
        votes=votes.astype(np.float32),
        floors=_floors(np.array(trace)),
    )


def _regions(
    shapes_px: tuple[tuple[int, int], ...], count: int, rng: np.random.Generator
) -> NDArray[np.int64]:
    sizes_px = np.array(shapes_px)[rng.integers(len(shapes_px), size=count)]
    return np.hstack((rng.integers(0, WINDOW_PX - sizes_px + 1), sizes_px))


def _floors(trace: Floats) -> Floats:
    """Each round may drop its share of the positives, and early rounds more, to save time."""
    shares = 1 / np.arange(1, len(trace) + 1)
    shares[-1] += 0.5 * shares.sum()  # the last floor is the detector's threshold
    allowed = np.cumsum(shares) / shares.sum() * _LOST_POSITIVES * trace.shape[1]
    alive, floors = np.ones(trace.shape[1], bool), []
    for scores, lost in zip(trace, allowed, strict=True):
        spare = int(lost - np.count_nonzero(~alive))
        floors.append(np.sort(scores[alive])[max(spare, 0)] - _SLACK)
        alive &= scores >= floors[-1]
    return np.array(floors, np.float32)


@numba.njit(cache=True, nogil=True)
def _fit_weak(
    windows: Pixels, is_hole: NDArray[np.bool_], emphasis: Floats, region: NDArray[np.int64]
) -> tuple[float, Floats, Floats, NDArray[np.int64]]:
    """One sub-region's classifier: its loss, weights and votes, and the vote for each window.

    The weights are the log ratio of the two classes' histograms, scaled to span the votes.
    """
    left, top, width, height = region
    count, area = len(is_hole), width * height
    histograms = np.zeros((2, 256))
    for y in range(top, top + height):
        for x in range(left, left + width):
            codes = windows[y, x]
            for i in range(count):
                histograms[np.uint8(is_hole[i]), codes[i]] += emphasis[i]
    smoothing = area * 2e-4
    weights = np.log((histograms[1] + smoothing) / (histograms[0] + smoothing))
    projections = np.zeros(count)
    for y in range(top, top + height):
        for x in range(left, left + width):
            codes = windows[y, x]
            for i in range(count):
                projections[i] += weights[codes[i]]
    mean = (emphasis * projections).sum()
    scale = VOTES / (4.5 * np.sqrt((emphasis * (projections - mean) ** 2).sum()) + 1e-9)
    picks, masses = np.empty(count, np.int64), np.zeros((2, VOTES))
    for i in range(count):
        picks[i] = min(max(int((projections[i] - mean) * scale + VOTES / 2), 0), VOTES - 1)
        masses[np.uint8(is_hole[i]), picks[i]] += emphasis[i]
    votes = 0.5 * np.log((masses[1] + 1e-3) / (masses[0] + 1e-3))
    loss = 2 * np.sqrt(masses[0] * masses[1]).sum()
    return loss, weights * scale + (VOTES / 2 - mean * scale) / area, votes, picks
