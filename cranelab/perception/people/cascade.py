"""The AdaBoost cascade, which leaves few windows for the SVM."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cranelab.core.units import Pixels
from cranelab.perception.people.hog import BLOCK_COLUMNS, BLOCK_VALUES, compiled

TESTS = 3  # in a tree of four leaves
_VECTOR_GAIN = 14  # a tree costs about this much less a window when it is run on them all

Offsets = NDArray[np.uint64]


class Cascade(NamedTuple):
    """A tree is stored as its three tests, and the vote for each of their eight outcomes."""

    features: NDArray[np.uint16]  # trees × 3, into a window's HOG values
    splits: Pixels  # trees × 3; a value over split k sets bit k of the outcome
    votes: NDArray[np.int16]  # trees × 8
    stage_ends: NDArray[np.uint16]  # the number of trees run by the end of each stage
    floors: NDArray[np.int16]  # a window whose votes so far sum to less is rejected


@compiled
def survivors(
    cascade: Cascade, planes: Pixels, wanted: NDArray[np.bool_]
) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]:
    """The rows and columns of the windows that pass, and the number left after each stage."""
    stride, values = planes.shape[2], planes.reshape(-1)
    offsets = _offsets(cascade.features, planes.shape[1], stride)
    # A window is known by its first block's place in a plane.
    grid = np.zeros((len(wanted), stride), np.uint8)
    for row in range(len(wanted)):
        for column in range(wanted.shape[1]):
            grid[row, column] = wanted[row, column]
    alive = grid.reshape(-1)[: grid.size - stride + wanted.shape[1]]
    sums, left = np.zeros(len(alive), np.int16), np.zeros(len(cascade.floors), np.intp)
    count, stage, first = _drop(alive, sums, np.int16(0)), 0, 0
    while stage < len(left) and count * _VECTOR_GAIN > len(sums):
        for tree in range(first, cascade.stage_ends[stage]):
            _vote_on_all(cascade, tree, values, offsets, sums)
        left[stage] = count = _drop(alive, sums, cascade.floors[stage])
        stage, first = stage + 1, cascade.stage_ends[stage]
    windows, count = np.empty(count + 1, np.uint32), 0
    for window in range(len(alive)):
        windows[np.uint64(count)] = window
        count += alive[window]
    while stage < len(left):
        for tree in range(first, cascade.stage_ends[stage]):
            _vote_on(windows[:count], cascade, tree, values, offsets, sums)
        for index in range(count):
            windows[np.uint64(left[stage])] = windows[index]
            left[stage] += sums[windows[index]] >= cascade.floors[stage]
        count, stage, first = left[stage], stage + 1, cascade.stage_ends[stage]
    passed = windows[:count].astype(np.intp)
    return passed // stride, passed % stride, left


@compiled
def _offsets(features: NDArray[np.uint16], block_rows: int, stride: int) -> Offsets:
    """From a window's place in the planes to that of each feature."""
    blocks, planes = features // BLOCK_VALUES, features % BLOCK_VALUES
    rows, columns = blocks // BLOCK_COLUMNS, blocks % BLOCK_COLUMNS
    return ((planes * block_rows + rows) * stride + columns).astype(np.uint64)


@compiled
def _drop(alive: Pixels, sums: NDArray[np.int16], floor: np.int16) -> int:
    """Returns how many are left."""
    count = np.int32(0)
    for i in range(len(alive)):
        alive[i] &= sums[i] >= floor
        count = np.int32(count + alive[i])
    return int(count)


@compiled
def _vote_on_all(
    cascade: Cascade, tree: int, values: Pixels, offsets: Offsets, sums: NDArray[np.int16]
) -> None:
    """By selection, since looking up a table would not vectorise."""
    at_1, at_2, at_3 = offsets[tree]
    split_1, split_2, split_3 = cascade.splits[tree]
    v0, v1, v2, v3, v4, v5, v6, v7 = cascade.votes[tree]
    for i in range(np.uint64(len(sums))):
        first, second = values[at_1 + i] > split_1, values[at_2 + i] > split_2
        low = (v3 if first else v2) if second else (v1 if first else v0)
        high = (v7 if first else v6) if second else (v5 if first else v4)
        sums[i] += high if values[at_3 + i] > split_3 else low


@compiled
def _vote_on(
    windows: NDArray[np.uint32],
    cascade: Cascade,
    tree: int,
    values: Pixels,
    offsets: Offsets,
    sums: NDArray[np.int16],
) -> None:
    at_1, at_2, at_3 = offsets[tree]
    split_1, split_2, split_3 = cascade.splits[tree]
    for i in windows:
        outcome = (values[at_1 + i] > split_1) + 2 * (values[at_2 + i] > split_2)
        sums[i] += cascade.votes[tree, np.uint64(outcome + 4 * (values[at_3 + i] > split_3))]
