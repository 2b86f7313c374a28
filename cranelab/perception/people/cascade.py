"""The AdaBoost cascade, which leaves few windows for the SVM."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cranelab.core.units import Pixels
from cranelab.perception.people.hog import BLOCK_COLUMNS, BLOCK_VALUES, compiled

TESTS = 3  # in a tree of four leaves
_VECTOR_GAIN = 12  # a tree costs about this much less a window when it is run on them all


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
    _, block_rows, stride = planes.shape
    values = planes.reshape(-1)
    # A window is known by its first block's place in a plane.
    alive, count = np.empty(wanted.size, np.uint32), 0
    for row in range(wanted.shape[0]):
        for column in range(wanted.shape[1]):
            alive[np.uint64(count)] = row * stride + column
            count += wanted[row, column]
    sums = np.zeros((wanted.shape[0] - 1) * stride + wanted.shape[1], np.int16)
    offsets, left = np.empty(TESTS, np.uint64), np.zeros(len(cascade.floors), np.intp)
    first = 0
    for stage in range(len(left)):
        for tree in range(first, cascade.stage_ends[stage]):
            for test in range(TESTS):
                block, plane = divmod(np.intp(cascade.features[tree, test]), BLOCK_VALUES)
                down, across = divmod(block, BLOCK_COLUMNS)
                offsets[test] = (plane * block_rows + down) * stride + across
            if count * _VECTOR_GAIN > len(sums):
                _vote_on_all(values, offsets, cascade.splits[tree], cascade.votes[tree], sums)
            else:
                some = alive[:count]
                _vote_on(some, values, offsets, cascade.splits[tree], cascade.votes[tree], sums)
        first, kept, floor = cascade.stage_ends[stage], 0, cascade.floors[stage]
        for index in range(count):
            window = alive[index]
            alive[np.uint64(kept)] = window
            kept += sums[window] >= floor
        left[stage] = count = kept
        if count == 0:
            break
    passed = alive[:count].astype(np.intp)
    return passed // stride, passed % stride, left


@compiled
def _vote_on_all(
    values: Pixels,
    offsets: NDArray[np.uint64],
    splits: Pixels,
    votes: NDArray[np.int16],
    sums: NDArray[np.int16],
) -> None:
    """By selection, since looking up a table would not vectorise."""
    firsts, seconds, thirds = values[offsets[0] :], values[offsets[1] :], values[offsets[2] :]
    split_1, split_2, split_3 = splits[0], splits[1], splits[2]
    v0, v1, v2, v3 = votes[0], votes[1], votes[2], votes[3]
    v4, v5, v6, v7 = votes[4], votes[5], votes[6], votes[7]
    for i in range(len(sums)):
        first, second, third = firsts[i] > split_1, seconds[i] > split_2, thirds[i] > split_3
        low = (v3 if first else v2) if second else (v1 if first else v0)
        high = (v7 if first else v6) if second else (v5 if first else v4)
        sums[i] += high if third else low


@compiled
def _vote_on(
    windows: NDArray[np.uint32],
    values: Pixels,
    offsets: NDArray[np.uint64],
    splits: Pixels,
    votes: NDArray[np.int16],
    sums: NDArray[np.int16],
) -> None:
    firsts, seconds, thirds = values[offsets[0] :], values[offsets[1] :], values[offsets[2] :]
    split_1, split_2, split_3 = splits[0], splits[1], splits[2]
    for i in windows:
        outcome = (firsts[i] > split_1) + 2 * (seconds[i] > split_2) + 4 * (thirds[i] > split_3)
        sums[i] += votes[np.uint64(outcome)]
