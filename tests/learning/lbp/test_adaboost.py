import numpy as np

from cranelab.learning.lbp.adaboost import boost
from cranelab.perception.holes.lbp import slide


def windows(count, rng, marked):
    """Random codes. A marked one has a faint excess of low codes in two places."""
    codes = rng.integers(0, 256, (count, 24, 24), np.uint8)
    if marked:
        for patch in (codes[:, 2:8, 2:8], codes[:, 14:20, 12:18]):
            patch[rng.random(patch.shape) < 0.35] //= 16
    return codes


def accepted(model, codes):
    return np.mean(
        [bool(slide(one, model.regions, model.weights, model.votes, model.floors)) for one in codes]
    )


def test_more_weak_classifiers_reject_more_and_keep_the_positives():
    rng = np.random.default_rng(1)
    training = windows(2000, rng, True), windows(2000, rng, False)
    holes, background = windows(500, rng, True), windows(500, rng, False)
    few, many = (boost(*training, rounds, rng) for rounds in (1, 20))
    assert accepted(many, holes) > 0.95
    assert accepted(many, background) < min(0.01, accepted(few, background) / 5)
