"""Boosting: Gentle AdaBoost for the cascade, and LogitBoost for the re-scoring trees."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from cranelab.core.units import Floats, Pixels
from cranelab.learning.people.trees import Tree, grow, votes_of
from cranelab.perception.people.cascade import TESTS, Cascade
from cranelab.perception.people.cues import FEATURES, mirrored_features
from cranelab.perception.people.forest import DEPTH, NODES, Forest
from cranelab.perception.people.hog import HOG_VALUES

STAGE_TREES = (8, 12, 20, 30, 40)
_LOST_BY_STAGE = (0.012, 0.01, 0.01, 0.01, 0.012)  # of positives; a person has many windows
_VOTE_UNITS = 256  # in a vote of 1
_MINED_WEIGHT = 0.05  # few of a frame's windows are like the mined ones
_CASCADE_SAMPLES, _CASCADE_FEATURES = 16_000, 1800  # drawn for each tree
_FOREST_SAMPLES, _FOREST_FEATURES = 14_000, 280
_FOREST_RATE, _FOREST_DAMPING = 0.07, 2.0

OnTree = Callable[[int], None]


def boost_cascade(
    columns: Pixels,
    is_person: NDArray[np.bool_],
    is_mined: NDArray[np.bool_],
    rng: np.random.Generator,
    on_tree: OnTree = lambda done: None,
) -> Cascade:
    """`columns` is features × windows. Each stage learns from what the ones before it passed."""
    signs, sums = np.where(is_person, 1.0, -1.0), np.zeros(len(is_person))
    priors, trees, floors = np.where(is_mined, _MINED_WEIGHT, 1.0), [], []
    for count, lost in zip(STAGE_TREES, _LOST_BY_STAGE, strict=True):
        for _ in range(count):
            # Capped, so that a few windows that no one could call do not take over.
            weights = priors * np.exp(np.minimum(-signs * sums / _VOTE_UNITS, 4))
            for side in (is_person, ~is_person):
                weights[side] /= max(weights[side].sum(), 1e-30)
            samples, chances = _draw(weights, _CASCADE_SAMPLES, rng)
            drawn = weights[samples] / chances
            tree = grow(
                columns,
                signs[samples] * drawn,
                drawn,
                samples=samples,
                features=rng.permutation(HOG_VALUES)[:_CASCADE_FEATURES],
                leaves=TESTS + 1,
                depth=TESTS,
                damping=1e-3,
            )
            tree = tree._replace(votes=np.round(_VOTE_UNITS * tree.votes))
            sums += votes_of(tree, columns)
            trees.append(as_table(tree))
            on_tree(len(trees))
        floors.append(np.quantile(sums[is_person & (priors > 0)], lost, method="lower"))
        priors[sums < floors[-1]] = 0
    features, splits, votes = map(np.array, zip(*trees, strict=True))
    ends = np.cumsum(STAGE_TREES).astype(np.uint16)
    return Cascade(features, splits, votes, ends, np.array(floors, np.int16))


def as_table(tree: Tree) -> tuple[NDArray[np.uint16], Pixels, NDArray[np.int16]]:
    """A tree of four leaves, as a `Cascade` stores it."""
    tested = np.argsort(tree.splits == 255, kind="stable")[:TESTS].tolist()
    votes = []
    for outcome in range(2**TESTS):
        node = 0
        while node < len(tree.splits):
            node = 2 * node + 1 + (outcome >> tested.index(node) & 1 if node in tested else 0)
        votes.append(tree.votes[node - len(tree.splits)])
    return tree.features[tested], tree.splits[tested], np.array(votes, np.int16)


def boost_forest(
    columns: Pixels,
    is_person: NDArray[np.bool_],
    count: int,
    rng: np.random.Generator,
    on_tree: OnTree = lambda done: None,
) -> Forest:
    """Each tree is followed by its mirror image, which costs no fitting and steadies the sum."""
    log_odds, mirrored = np.zeros(len(is_person), np.float32), mirrored_features()
    trees: list[Tree] = []
    while len(trees) < count:
        beliefs = expit(log_odds)
        pulls = is_person - beliefs
        samples, chances = _draw(np.abs(pulls), _FOREST_SAMPLES, rng)
        tree = grow(
            columns,
            pulls[samples] / chances,
            # The floor keeps Newton's step from running away where it is confident and wrong.
            np.maximum(beliefs * (1 - beliefs), np.abs(pulls) / 2)[samples] / chances,
            samples=samples,
            features=rng.permutation(FEATURES)[:_FOREST_FEATURES],
            leaves=NODES + 1,
            depth=DEPTH,
            damping=_FOREST_DAMPING,
        )
        tree = tree._replace(votes=np.round(_FOREST_RATE * tree.votes, 3))  # which compress well
        for each in (tree, tree._replace(features=mirrored[tree.features])):
            log_odds += votes_of(each, columns)
            trees.append(each)
        on_tree(min(len(trees), count))
    return Forest(
        np.array([tree.features for tree in trees[:count]], np.uint16).reshape(count, NODES),
        np.array([tree.splits for tree in trees[:count]], np.uint8).reshape(count, NODES),
        np.array([tree.votes for tree in trees[:count]], np.float32).reshape(count, NODES + 1),
    )


def _draw(sizes: Floats, most: int, rng: np.random.Generator) -> tuple[NDArray[np.intp], Floats]:
    """Windows by their size, and the chance that each had, which its weight is divided by."""
    chances = np.minimum(sizes * (most / max(float(sizes.sum()), 1e-30)), 1)
    samples = np.flatnonzero(rng.random(len(sizes), np.float32) < chances)
    return samples, chances[samples]
