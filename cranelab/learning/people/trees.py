"""CART: one regression tree, grown best split first from histograms."""

from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from cranelab.core.units import Floats, Pixels

_BINS = 64  # two values wide; the last also holds all from 128 up
_NEVER = 255  # the split of a node that is not split


class Tree(NamedTuple):
    """Laid out as in a `Forest`. A leaf above the last level sends everything left."""

    features: NDArray[np.uint16]
    splits: Pixels
    votes: NDArray[np.float32]


def grow(
    columns: Pixels,
    pulls: Floats,
    weights: Floats,
    *,
    samples: NDArray[np.intp],
    features: NDArray[np.intp],
    leaves: int,
    depth: int,
    damping: float,
) -> Tree:
    """`columns` is features × windows, of which `features` and `samples` are looked at.

    A leaf votes Σ pull / (Σ weight + damping). With pull = weight × ±1 and no damping, the split
    chosen is the one of least Gini impurity.
    """
    pairs = np.column_stack((pulls, weights)).astype(np.float32)
    bins = _binned(columns, features, samples.astype(np.uint32))
    chosen, splits, votes = _grow(bins, pairs, leaves, depth, damping)
    return Tree(features[chosen].astype(np.uint16), splits, votes)


@numba.njit(cache=True, nogil=True)
def votes_of(tree: Tree, columns: Pixels) -> Floats:
    """For each window."""
    nodes = np.zeros(columns.shape[1], np.uint8)
    for node in range(len(tree.features)):  # every node on every window vectorises
        values, split = columns[tree.features[node]], tree.splits[node]
        here, left = np.uint8(node), np.uint8(2 * node + 1)
        for i in range(len(nodes)):
            nodes[i] = np.uint8(left + (values[i] > split)) if nodes[i] == here else nodes[i]
    return tree.votes[nodes - np.uint8(len(tree.features))]


@numba.njit(cache=True, nogil=True)
def _binned(columns: Pixels, features: NDArray[np.intp], samples: NDArray[np.uint32]) -> Pixels:
    bins = np.empty((len(features), len(samples)), np.uint8)
    for row in range(len(features)):
        values = columns[features[row]]
        for i in range(len(samples)):
            bins[row, i] = min(values[samples[i]] >> 1, _BINS - 1)
    return bins


@numba.njit(cache=True, nogil=True)
def _grow(
    bins: Pixels, pairs: Floats, leaves: int, depth: int, damping: float
) -> tuple[NDArray[np.intp], Pixels, NDArray[np.float32]]:
    inner = 2**depth - 1
    features, splits = np.zeros(inner, np.intp), np.full(inner, _NEVER, np.uint8)
    members = [
        np.arange(len(pairs) if node == 0 else 0).astype(np.uint32) for node in range(2 * inner + 1)
    ]
    histograms = np.empty((inner, len(bins), _BINS, 2), np.float32)
    gains, best = np.zeros(inner), np.zeros((inner, 2), np.intp)
    _count(bins, pairs, members[0], histograms[0])
    gains[0], best[0, 0], best[0, 1] = _best_split(histograms[0], damping)
    for _ in range(leaves - 1):
        node = int(gains.argmax())
        if gains[node] <= 0:
            break
        gains[node], features[node], splits[node] = 0, best[node, 0], 2 * best[node, 1] + 1
        over = bins[features[node]][members[node]] > best[node, 1]
        left, right = 2 * node + 1, 2 * node + 2
        members[left], members[right] = members[node][~over], members[node][over]
        if right < inner:
            few, many = (left, right) if len(members[left]) < len(members[right]) else (right, left)
            _count(bins, pairs, members[few], histograms[few])
            np.subtract(histograms[node], histograms[few], histograms[many])
            for child in (left, right):
                gains[child], best[child, 0], best[child, 1] = _best_split(
                    histograms[child], damping
                )
    for node in range(inner):
        if splits[node] == _NEVER:
            members[2 * node + 1] = members[node]
    votes = np.zeros(inner + 1, np.float32)
    for leaf in range(inner + 1):
        pull = weight = 0.0
        for i in members[inner + leaf]:
            pull, weight = pull + pairs[i, 0], weight + pairs[i, 1]
        votes[leaf] = pull / (weight + damping)
    return features, splits, votes


@numba.njit(cache=True, nogil=True)
def _count(bins: Pixels, pairs: Floats, members: NDArray[np.uint32], histograms: Floats) -> None:
    histograms[:] = 0
    theirs = pairs[members]
    for row in range(len(bins)):
        values, histogram = bins[row], histograms[row]
        for i in range(len(members)):
            place, pull, weight = values[members[i]], theirs[i, 0], theirs[i, 1]
            histogram[place, 0] += pull
            histogram[place, 1] += weight


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _best_split(histograms: Floats, damping: float) -> tuple[float, int, int]:
    """How much the squared error falls, by which row, and the last bin that goes left."""
    pull, weight = float(histograms[0, :, 0].sum()), float(histograms[0, :, 1].sum())
    min_weight = 1e-4 * weight  # under this, a side may hold nothing but rounding
    unsplit = pull**2 / (weight + damping)
    best = (unsplit * (1 + 1e-5), 0, 0)
    for row in range(len(histograms)):
        left_pull = left_weight = 0.0
        for place in range(_BINS - 1):
            left_pull += histograms[row, place, 0]
            left_weight += histograms[row, place, 1]
            if min_weight < left_weight < weight - min_weight:
                merit = left_pull**2 / (left_weight + damping)
                merit += (pull - left_pull) ** 2 / (weight - left_weight + damping)
                if merit > best[0]:
                    best = (merit, row, place)
    return best[0] - unsplit * (1 + 1e-5), best[1], best[2]
