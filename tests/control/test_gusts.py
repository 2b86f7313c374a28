import numpy as np
import pytest

from cranelab.control.estimation.gusts import Gusts


def wander(gusts, walks, seconds):
    gusts.restart(0.0)
    steps = np.random.default_rng(0).normal(0, walks, (seconds, 3))
    for now_s, equilibrium in enumerate(np.cumsum(steps, axis=0).tolist()):
        if gusts.is_due(now_s):
            gusts.sample(now_s, equilibrium)


def test_the_level_is_the_size_of_a_random_walks_steps():
    gusts = Gusts()
    wander(gusts, (0.03, 0.04, 0.001), 300)
    assert gusts.level_m == pytest.approx(0.05, rel=0.15)  # three standard errors


def test_a_lull_softens_the_filter_but_is_not_taken_for_calm():
    gusts = Gusts()
    wander(gusts, (0.03, 0.04, 0.001), 60)
    wander(gusts, (0, 0, 0), 30)
    assert 0 < gusts.variance_per_s[0] < 0.01**2
    assert gusts.level_m > 0.03
