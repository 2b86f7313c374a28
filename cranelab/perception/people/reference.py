"""The traditional HOG + SVM, one window at a time: the baseline, and the fast path's check."""

import math

import numba
import numpy as np

from cranelab.core.units import Floats, Pixels
from cranelab.perception.people.hog import (
    BINS,
    BLOCK_COLUMNS,
    BLOCK_ROWS,
    BLOCK_VALUES,
    CELL_PX,
    CLIP,
    FIRST_EPSILON,
    SECOND_EPSILON,
    WINDOW_HEIGHT_PX,
    WINDOW_WIDTH_PX,
)

_plain = numba.njit(cache=True, nogil=True)


def trilinear_weights() -> Floats:
    """2 × 16: along either axis, the share of a block's pixel that goes to each of its cells."""
    pixels = np.arange(2 * CELL_PX)
    cell_centres_px = np.array([[0.5], [1.5]]) * CELL_PX - 0.5
    nearness = np.maximum(1 - np.abs(pixels - cell_centres_px) / CELL_PX, 0)
    # Centred half a pixel past the block's middle, as OpenCV has it.
    return nearness * np.exp(-0.5 * ((pixels - CELL_PX) / (CELL_PX / 2)) ** 2)


@_plain
def window_scores(image: Pixels, weights: Floats, svm: Floats, bias: float) -> Floats:
    """Rows × columns of windows, a cell apart. Nothing is shared between them."""
    rows = (image.shape[0] - WINDOW_HEIGHT_PX) // CELL_PX + 1
    columns = (image.shape[1] - WINDOW_WIDTH_PX) // CELL_PX + 1
    scores = np.empty((max(rows, 0), max(columns, 0)))
    for row in range(rows):
        for column in range(columns):
            values = descriptor(image, column * CELL_PX, row * CELL_PX, weights)
            scores[row, column] = (values * svm).sum() + bias
    return scores


@_plain
def descriptor(image: Pixels, left: int, top: int, weights: Floats) -> Floats:
    """A window's 3,780 values, by block row, block column, cell row, cell column and bin."""
    magnitudes, angles = gradients(image, left, top, WINDOW_WIDTH_PX, WINDOW_HEIGHT_PX)
    return blocks(magnitudes, angles, weights).reshape(BLOCK_ROWS * BLOCK_COLUMNS * BLOCK_VALUES)


@_plain
def gradients(image: Pixels, left: int, top: int, width: int, height: int) -> tuple[Floats, Floats]:
    """Of each pixel's strongest channel, after square-root gamma. Angles are in bins, 0 to 9."""
    roots = np.sqrt(np.arange(256.0))
    magnitudes, angles = np.zeros((height, width)), np.zeros((height, width))
    for y in range(top, top + height):
        above, below = _neighbours(y, image.shape[0])
        for x in range(left, left + width):
            before, after = _neighbours(x, image.shape[1])
            best_dx = best_dy = 0.0
            for channel in range(3):
                dx = roots[image[y, after, channel]] - roots[image[y, before, channel]]
                dy = roots[image[below, x, channel]] - roots[image[above, x, channel]]
                if dx * dx + dy * dy > best_dx * best_dx + best_dy * best_dy:
                    best_dx, best_dy = dx, dy
            magnitudes[y - top, x - left] = math.sqrt(best_dx * best_dx + best_dy * best_dy)
            angles[y - top, x - left] = math.atan2(best_dy, best_dx) % math.pi * BINS / math.pi
    return magnitudes, angles


@_plain
def blocks(magnitudes: Floats, angles: Floats, weights: Floats) -> Floats:
    """Rows × columns × 36. Every pixel votes in two bins of all four cells."""
    rows, columns = magnitudes.shape[0] // CELL_PX - 1, magnitudes.shape[1] // CELL_PX - 1
    values = np.zeros((rows, columns, BLOCK_VALUES))
    for row in range(rows):
        for column in range(columns):
            block = values[row, column]
            for y in range(2 * CELL_PX):
                for x in range(2 * CELL_PX):
                    pixel = row * CELL_PX + y, column * CELL_PX + x
                    lower = math.floor(angles[pixel] - 0.5)  # bins are centred on 0.5, 1.5, ...
                    upper_share = angles[pixel] - 0.5 - lower
                    for cell in range(4):
                        vote = magnitudes[pixel] * weights[cell // 2, y] * weights[cell % 2, x]
                        block[cell * BINS + lower % BINS] += vote * (1 - upper_share)
                        block[cell * BINS + (lower + 1) % BINS] += vote * upper_share
            block[:] = np.minimum(block / (math.sqrt((block**2).sum()) + FIRST_EPSILON), CLIP)
            block /= math.sqrt((block**2).sum()) + SECOND_EPSILON
    return values


@_plain
def _neighbours(index: int, count: int) -> tuple[int, int]:
    """Mirrored at the image's edges."""
    return abs(index - 1), index + 1 if index + 1 < count else index - 1
