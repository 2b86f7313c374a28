"""The optimized HOG: every block of an image once, for all the windows that share it.

A pixel votes only in its 4×4 px sub-cell. Each cell of a block then takes the 9 sub-cells nearest
to it out of 16, by their mean trilinear weight. Every loop runs along a row, so that it vectorises.
"""

import math
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from cranelab.core.units import Floats, Pixels

BINS, CELL_PX, SUB_CELL_PX = 9, 8, 4
WINDOW_WIDTH_PX, WINDOW_HEIGHT_PX = 64, 128
BODY_PX = 96.0  # the height of the person that a window holds, in its middle
ASPECT = 0.41  # a walking person's width over their height, on average
BLOCK_VALUES = 4 * BINS
BLOCK_ROWS, BLOCK_COLUMNS = 15, 7  # in a window
HOG_VALUES = BLOCK_ROWS * BLOCK_COLUMNS * BLOCK_VALUES
# L2-Hys, with OpenCV's constants.
FIRST_EPSILON, CLIP, SECOND_EPSILON = 0.1 * BLOCK_VALUES, 0.2, 1e-3
FULL_SCALE = 255  # a normalised value of 1, as a byte

compiled = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")

_F = np.float32
_FIXED_POINT = 2.0**16
_ATAN = tuple(_F(term * BINS / math.pi) for term in (0.9992150, -0.3211819, 0.1462766, -0.0389929))


def _sub_cell_weights() -> Floats:
    """For a block's first cell, along one axis: trilinear weight × Gaussian, by sub-cell."""
    centres_px = np.arange(2 * CELL_PX) + 0.5
    trilinear = np.maximum(1 - np.abs(centres_px - CELL_PX / 2) / CELL_PX, 0)
    gaussian = np.exp(-0.5 * ((centres_px - CELL_PX) / (CELL_PX / 2)) ** 2)
    return (trilinear * gaussian).reshape(4, SUB_CELL_PX).mean(axis=1).astype(_F)


SUB_CELL_WEIGHTS = _sub_cell_weights()  # the fourth is 0
_OUTER, _INNER, _ACROSS = SUB_CELL_WEIGHTS[:3]


class Blocks(NamedTuple):
    """A block's values run by cell row, cell column and bin."""

    planes: Pixels  # 36 × rows × columns, for trees that test one value in many windows
    vectors: Pixels  # rows × columns × 36, for a dot product with one window
    strengths: Floats  # each sub-cell's sum of gradient magnitudes


def hog_blocks(image: Pixels) -> Blocks:
    """Of an RGB image. Pixels beyond its last whole cell cast no vote."""
    if image.shape[2:] != (3,) or image.dtype != np.uint8 or min(image.shape[:2]) < 2 * CELL_PX:
        raise ValueError(f"HOG needs RGB bytes, 16 px or more each way, not {image.shape}")
    return Blocks(*_blocks(np.ascontiguousarray(image).reshape(len(image), -1)))


@compiled
def _blocks(image: Pixels) -> tuple[Pixels, Pixels, Floats]:
    height, width = image.shape[0], image.shape[1] // 3
    cells_down, cells = height // CELL_PX, width // CELL_PX
    planes = np.empty((BLOCK_VALUES, cells_down - 1, cells - 1), np.uint8)
    vectors = np.empty((cells_down - 1, cells - 1, BLOCK_VALUES), np.uint8)
    strengths = np.empty((2 * cells_down, 2 * cells), _F)

    roots = np.empty((3, 3, width + 2), _F)  # three rows, in turn
    slots, votes = np.empty(cells * CELL_PX, np.uint32), np.empty(2 * cells * CELL_PX, np.int32)
    sums = np.zeros((BINS + 1) * 2 * cells, np.uint64)
    histograms = np.zeros(BINS * 2 * cells + 2, _F)
    sideways = np.empty((4, 2, BINS * cells), _F)  # four rows of sub-cells, in turn
    block, norms = np.empty((BLOCK_VALUES, cells), _F), np.empty((2, cells), _F)
    _take_roots(image[1], roots[2])  # mirrored, as the row above the first
    _take_roots(image[0], roots[0])
    for y in range(cells_down * CELL_PX):
        _take_roots(image[y + 1 if y + 1 < height else y - 1], roots[(y + 1) % 3])
        _cast_votes(roots[(y + 2) % 3], roots[y % 3], roots[(y + 1) % 3], slots, votes)
        _add_votes(slots, votes.view(np.uint64), sums)
        if y % SUB_CELL_PX < SUB_CELL_PX - 1:
            continue
        sub_row = y // SUB_CELL_PX
        _unpack(sums, histograms, strengths[sub_row])
        _share_sideways(histograms, sideways[sub_row % 4])
        if sub_row % 2 and sub_row >= 3:
            row = (sub_row - 3) // 2
            _share_downwards(sideways, sub_row - 3, block)
            _normalise(block, norms, planes, row)
            _interleave(planes, row, vectors[row])
    return planes, vectors, strengths


@compiled
def _take_roots(row: Pixels, roots: Floats) -> None:
    """Square-root gamma, into one row for each channel with a mirrored pixel at each end."""
    width = len(row) // 3
    for x in range(width):
        roots[0, x + 1] = np.sqrt(_F(row[3 * x]))
        roots[1, x + 1] = np.sqrt(_F(row[3 * x + 1]))
        roots[2, x + 1] = np.sqrt(_F(row[3 * x + 2]))
    for channel in range(3):
        roots[channel, 0], roots[channel, width + 1] = roots[channel, 2], roots[channel, width - 1]


@compiled
def _cast_votes(
    above: Floats, here: Floats, below: Floats, slots: NDArray[np.uint32], votes: NDArray[np.int32]
) -> None:
    """Each pixel's votes for its two bins, and where the sums of that pair of bins begin."""
    sub_cells = _F(len(slots) // SUB_CELL_PX)  # one 64-bit number would halve the vectors
    for x in range(len(slots)):
        dx, dy = here[0, x + 2] - here[0, x], below[0, x + 1] - above[0, x + 1]
        power = dx * dx + dy * dy
        for channel in range(1, 3):
            its_dx = here[channel, x + 2] - here[channel, x]
            its_dy = below[channel, x + 1] - above[channel, x + 1]
            its_power = its_dx * its_dx + its_dy * its_dy
            stronger = its_power > power
            dx, dy = (its_dx if stronger else dx), (its_dy if stronger else dy)
            power = its_power if stronger else power
        # The angle is 45° + atan(t) in the first quadrant; the polynomial is good to 0.01°.
        t = (abs(dy) - abs(dx)) / (abs(dy) + abs(dx) + _F(1e-12))
        t2 = t * t
        angle_bins = _F(BINS / 4) + t * (
            _ATAN[0] + t2 * (_ATAN[1] + t2 * (_ATAN[2] + t2 * _ATAN[3]))
        )
        place = _F(BINS + 0.5) - angle_bins if dx * dy < 0 else _F(0.5) + angle_bins
        upper_bin = np.int32(place)
        magnitude = np.sqrt(power) * _F(_FIXED_POINT)
        upper = magnitude * (place - _F(upper_bin))
        votes[2 * x], votes[2 * x + 1] = np.int32(magnitude - upper), np.int32(upper)
        slots[x] = np.int32(_F(upper_bin) * sub_cells)


@compiled
def _add_votes(
    slots: NDArray[np.uint32], pairs: NDArray[np.uint64], sums: NDArray[np.uint64]
) -> None:
    """A pixel's two votes are read as one integer, so one addition casts both."""
    for sub_cell in range(len(slots) // SUB_CELL_PX):
        for step in range(SUB_CELL_PX):
            x = sub_cell * SUB_CELL_PX + step
            sums[slots[x] + np.uint64(sub_cell)] += pairs[x]


@compiled
def _unpack(sums: NDArray[np.uint64], histograms: Floats, strengths: Floats) -> None:
    """Into bins × sub-cells, leaving the sums at 0."""
    count = len(strengths)
    for x in range(count):  # the first and last slots both lie between bins 8 and 0
        both = sums[x] + sums[np.uint64(BINS * count + x)]
        sums[x] = sums[np.uint64(BINS * count + x)] = both
    following = sums[count:]
    for i in range(BINS * count):
        vote = np.int32(sums[i] >> np.uint64(32)) + np.int32(following[i])
        histograms[i] = _F(np.int32(vote)) * _F(1 / _FIXED_POINT)
    for i in range(len(sums)):
        sums[i] = 0
    for x in range(count):
        total = _F(0)
        for index in range(BINS):
            total += histograms[np.uint64(index * count + x)]
        strengths[x] = total


@compiled
def _share_sideways(histograms: Floats, shared: Floats) -> None:
    """To the left and right cells of each block. The last column of each bin is not a block."""
    for i in range(shared.shape[1]):
        second, third = histograms[2 * i + 1], histograms[2 * i + 2]
        shared[0, i] = _OUTER * histograms[2 * i] + _INNER * second + _ACROSS * third
        shared[1, i] = _ACROSS * second + _INNER * third + _OUTER * histograms[2 * i + 3]


@compiled
def _share_downwards(sideways: Floats, top: int, block: Floats) -> None:
    first, second = sideways[top % 4].ravel(), sideways[(top + 1) % 4].ravel()
    third, fourth = sideways[(top + 2) % 4].ravel(), sideways[(top + 3) % 4].ravel()
    halves = block.reshape(2, -1)
    for i in range(len(first)):
        halves[0, i] = _OUTER * first[i] + _INNER * second[i] + _ACROSS * third[i]
        halves[1, i] = _ACROSS * second[i] + _INNER * third[i] + _OUTER * fourth[i]


@compiled
def _normalise(block: Floats, norms: Floats, planes: Pixels, row: int) -> None:
    columns = planes.shape[2]
    norms[:] = 0
    for index in range(BLOCK_VALUES):
        for x in range(columns):
            norms[0, x] += block[index, x] * block[index, x]
    for x in range(columns):
        norms[0, x] = _F(1) / (np.sqrt(norms[0, x]) + _F(FIRST_EPSILON))
    for index in range(BLOCK_VALUES):
        for x in range(columns):
            value = min(block[index, x] * norms[0, x], _F(CLIP))
            block[index, x] = value
            norms[1, x] += value * value
    for x in range(columns):
        norms[1, x] = _F(FULL_SCALE) / (np.sqrt(norms[1, x]) + _F(SECOND_EPSILON))
    for index in range(BLOCK_VALUES):
        for x in range(columns):
            planes[index, row, x] = np.int32(block[index, x] * norms[1, x] + _F(0.5))


@compiled
def _interleave(planes: Pixels, row: int, vectors: Pixels) -> None:
    for x in range(len(vectors)):
        for index in range(BLOCK_VALUES):
            vectors[x, index] = planes[index, np.uint64(row), x]
