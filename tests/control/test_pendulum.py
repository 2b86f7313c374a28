import math

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.linalg import expm

from cranelab.control import pendulum
from tests.control.bench import JOB, moved


@pytest.mark.parametrize("dt_s", [0.02, 3.0, -0.5])
def test_the_transition_is_the_exponential_of_the_pendulum_equation(dt_s):
    omega = (0.9, 1.3, 0.6)
    dynamics = np.zeros((10, 10))
    dynamics[0:3, 3:6] = np.eye(3)
    dynamics[3:6, 0:3] = dynamics[3:6, 6:9] = -np.diag(np.square(omega))
    assert pendulum.transition(omega, dt_s) == pytest.approx(expm(dynamics * dt_s), abs=1e-12)


@pytest.mark.parametrize("over_s", [0.3, 1.0, 5.0])
def test_the_drift_response_integrates_the_squared_step_response(over_s):
    expected_s, _ = quad(lambda t: (1 - math.cos(0.8 * t)) ** 2, 0, over_s)
    assert pendulum.drift_response_s(0.8, over_s) == pytest.approx(expected_s, rel=1e-6)


@pytest.mark.parametrize("error", [(0.01, 0, 0), (0.01, -0.02, 0.002), (-0.005, 0.001, -0.004)])
def test_the_worst_corner_is_the_furthest_of_the_four(error):
    furthest_m = max(math.dist(moved(at_m, error), at_m) for at_m in JOB.container.corner_holes_m)
    # The small-angle form drops 6 m × skew² / 2.
    assert pendulum.worst_corner_m(JOB.container, error) == pytest.approx(furthest_m, abs=5e-5)
