import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from cranelab.control.safety.slowdown import ShapedLimit
from tests.control.bench import SPEC


def swing_left_m(speed_at, omega_radps):
    """Of a load that was riding still under the trolley."""

    def rates(time_s, state):
        return state[1] - speed_at(time_s), -(omega_radps**2) * state[0]

    sway_m, load_mps = solve_ivp(rates, (0, 20), (0, speed_at(0)), max_step=0.01).y[:, -1]
    return math.hypot(sway_m, (load_mps - speed_at(20)) / omega_radps)


@pytest.mark.parametrize("rope_m", [3.0, 12.0, 30.0])
@pytest.mark.parametrize(("from_mps", "to_mps"), [(0.5, 0.25), (1.17, 0.25), (0.25, 0.5)])
def test_it_leaves_no_swing_and_asks_no_more_than_the_drive_can_do(rope_m, from_mps, to_mps):
    omega_radps, limit = math.sqrt(9.80665 / rope_m), ShapedLimit(SPEC.axes.trolley, from_mps)
    limit.change(0.0, from_mps, to_mps, omega_radps)
    speeds_mps = np.array([limit.at(time_s) for time_s in np.arange(0, 20, 0.02)])
    assert speeds_mps[[0, -1]] == pytest.approx((from_mps, to_mps))
    assert np.abs(np.diff(speeds_mps)).max() <= SPEC.axes.trolley.max_accel * 0.02
    assert swing_left_m(limit.at, omega_radps) < 1e-4
    ramp_s = abs(to_mps - from_mps) / SPEC.axes.trolley.max_accel
    plain_m = swing_left_m(lambda t: np.interp(t, (0, ramp_s), (from_mps, to_mps)), omega_radps)
    assert plain_m > 0.05
