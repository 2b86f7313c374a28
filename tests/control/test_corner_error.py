import math

import pytest

from cranelab.control.estimation.corner_error import worst_corner_m
from tests.control.bench import JOB, moved


@pytest.mark.parametrize("error", [(0.01, 0, 0), (0.01, -0.02, 0.002), (-0.005, 0.001, -0.004)])
def test_the_worst_corner_is_the_furthest_of_the_four(error):
    furthest_m = max(math.dist(moved(at_m, error), at_m) for at_m in JOB.container.corner_holes_m)
    # The small-angle form drops 6 m × skew² / 2.
    assert worst_corner_m(JOB.container, error) == pytest.approx(furthest_m, abs=5e-5)
