"""Boosted trees that re-score the few windows that the SVM passes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cranelab.core.units import Floats, Pixels
from cranelab.perception.people.hog import compiled

DEPTH = 6
NODES = 2**DEPTH - 1
_REJECT_BELOW = -3.0  # log odds so far, from which no person comes back
_REJECTED_LOG_ODDS = -7.0  # about where such a sum would have ended
_GROUP = 32  # trees between looks at that


class Forest(NamedTuple):
    """Node n leads to node 2n + 2 if its feature is over its split, and else to 2n + 1."""

    features: NDArray[np.uint16]  # trees × 63
    splits: Pixels  # trees × 63
    votes: NDArray[np.float32]  # trees × 64, in log odds


@compiled
def log_odds(forest: Forest, windows: Pixels) -> Floats:
    """Of each row of features being a person. The sum stops once it is hopeless."""
    features, splits, votes = forest
    totals = np.zeros(len(windows), np.float32)
    nodes = np.empty(_GROUP, np.uint8)
    for first in range(0, len(votes), _GROUP):
        count = min(_GROUP, len(votes) - first)
        for index in range(len(windows)):
            if totals[index] < _REJECT_BELOW:
                continue
            # Level by level, so that no step waits for the one before it.
            nodes[:] = 0
            for _ in range(DEPTH):
                for i in range(count):
                    tree, node = np.uint64(first + i), nodes[i]
                    over = windows[index, features[tree, node]] > splits[tree, node]
                    nodes[i] = 2 * node + 1 + over
            total = np.float32(0)
            for i in range(count):
                total += votes[np.uint64(first + i), np.uint64(nodes[i] - NODES)]
            totals[index] += total
    return np.where(totals < _REJECT_BELOW, np.float32(_REJECTED_LOG_ODDS), totals)
