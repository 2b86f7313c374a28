import numpy as np
import pytest

from cranelab.control.controllers.gain_schedule import GainSchedule, place_poles
from tests.control.bench import SPEC


def poles(omega, gains):
    """Of (error, rate, sway), built from the equations of motion and not from the polynomial."""
    speed = np.array([-gains.kp_per_s, -gains.kd, gains.ks_per_s])
    dynamics = np.array([[0, 1, 0], [0, 0, -(omega**2)], np.array([0, 1, 0]) - speed])
    return np.sort_complex(np.linalg.eigvals(dynamics))


@pytest.mark.parametrize(("omega", "pair", "zeta"), [(0.9, 1.8, 0.7), (0.5, 0.5, 0.1)])
def test_the_gains_put_the_poles_where_they_were_asked_for(omega, pair, zeta):
    gains = place_poles(omega, pair_radps=pair, zeta=zeta, real_per_s=0.4)
    wanted = np.sort_complex([*np.roots([1, 2 * zeta * pair, pair**2]), -0.4])
    assert poles(omega, gains) == pytest.approx(wanted)


def test_gains_soften_as_the_swing_grows_and_stay_stable():
    schedule = GainSchedule(SPEC.axes.trolley, 0.9, 1.8, 0.7, 0.9)
    chosen = [schedule.choose((sway_m, 0, sway_m), 0, 1)[0] for sway_m in (0.001, 0.05, 0.4, 3)]
    assert all(np.diff([gains.kp_per_s for gains in chosen]) < 0)
    assert all(poles(0.9, gains).real.max() < 0 for gains in chosen)


@pytest.mark.parametrize(("stiffness", "pair_radps"), [(0, 0.9), (1, 1.8)])
def test_stiffness_runs_from_the_pendulums_frequency_to_the_bandwidth(stiffness, pair_radps):
    gains, unsaturated = GainSchedule(SPEC.axes.trolley, 0.9, 1.8, 0.7, 0.9).choose(
        (0, 0, 0), 0, stiffness
    )
    assert unsaturated
    assert np.abs(poles(0.9, gains)).max() == pytest.approx(pair_radps)
