"""Linear functions of a window's HOG values: the SVM, and the corrections to its box."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cranelab.core.units import Floats, Pixels
from cranelab.perception.people.hog import BLOCK_COLUMNS, BLOCK_ROWS, BLOCK_VALUES, compiled

_ROW_VALUES = BLOCK_COLUMNS * BLOCK_VALUES


class Linear(NamedTuple):
    weights: NDArray[np.float32]  # outputs × 3,780, for the values as bytes
    biases: NDArray[np.float32]


@compiled
def outputs(
    linear: Linear, vectors: Pixels, rows: NDArray[np.intp], columns: NDArray[np.intp]
) -> Floats:
    """Windows × outputs."""
    values, stride = vectors.reshape(-1), vectors.shape[1] * BLOCK_VALUES
    window = np.empty(BLOCK_ROWS * _ROW_VALUES, np.uint8)
    found = np.empty((len(rows), len(linear.biases)), np.float32)
    for index in range(len(rows)):
        # One long loop vectorises better than fifteen short ones.
        copy_window(values, rows[index] * stride + columns[index] * BLOCK_VALUES, stride, window)
        for output in range(len(linear.biases)):
            total = linear.biases[output]
            for i in range(len(window)):
                total += linear.weights[output, i] * np.float32(window[i])
            found[index, output] = total
    return found


@compiled
def copy_window(values: Pixels, start: int, stride: int, window: Pixels) -> None:
    for row in range(BLOCK_ROWS):
        source, target = np.uint64(start + row * stride), np.uint64(row * _ROW_VALUES)
        for i in range(_ROW_VALUES):
            window[target + np.uint64(i)] = values[source + np.uint64(i)]
