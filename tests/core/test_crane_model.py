import math

import numpy as np
import pytest
from scipy.integrate import quad, solve_ivp
from scipy.linalg import expm
from scipy.special import ellipk

from cranelab.core.crane_model import (
    AxisModel,
    free_swing,
    large_angle_step,
    pendulum_radps,
    random_walk_response_s,
    wind_disturbance_mps2,
)

G = 9.80665
OMEGA, ZETA = 0.8, 0.05
DRIVES = [(0.0, 0.0), (0.1, 0.0), (0.1, 0.2), (0.1, 0.13), (0.0, 0.07)]  # lag and delay


def model(lag_s=0.0, delay_s=0.0):
    return AxisModel(omega_radps=OMEGA, damping_ratio=ZETA, lag_s=lag_s, delay_s=delay_s)


def transfer(s, lag_s, delay_s):
    """Of a mass on a spring and damper whose base is moved, from the textbook."""
    drive = np.exp(-s * delay_s) / (s * (lag_s * s + 1))
    load = drive * (2 * ZETA * OMEGA * s + OMEGA**2) / (s**2 + 2 * ZETA * OMEGA * s + OMEGA**2)
    return np.array([load, s * load, load - drive])


@pytest.mark.parametrize(("lag_s", "delay_s"), DRIVES)
def test_the_frequency_response_is_that_of_base_excitation(lag_s, delay_s):
    radps = np.array([0.01, OMEGA, 2.0, 30.0])
    expected = transfer(1j * radps, lag_s, delay_s)
    assert model(lag_s, delay_s).frequency_response(radps) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(("lag_s", "delay_s"), DRIVES)
def test_the_pade_states_stand_for_the_delay(lag_s, delay_s):
    a, b, c, d, _ = model(lag_s, delay_s).continuous(pade=True)
    gains = c @ np.linalg.solve(2j * np.eye(len(a)) - a, b) + d
    assert gains[:3, 0] == pytest.approx(transfer(2j, lag_s, delay_s), rel=1e-4)


@pytest.mark.parametrize(("lag_s", "delay_s"), DRIVES)
def test_the_discrete_model_is_exact_for_any_delay(lag_s, delay_s):
    dt_s, steps, wind = 0.1, 20, 0.03

    def speed(time_s):  # after a unit step of the command
        if time_s < delay_s:
            return 0.0
        return 1 - math.exp((delay_s - time_s) / lag_s) if lag_s else 1.0

    def slopes(time_s, state):
        load, rate, drive = state
        pull = OMEGA**2 * (drive - load) + 2 * ZETA * OMEGA * (speed(time_s) - rate)
        return rate, pull + wind, speed(time_s)

    load, rate, drive = solve_ivp(slopes, (0, steps * dt_s), (0, 0, 0), rtol=1e-10, atol=1e-12).y[
        :, -1
    ]
    a, b, c, d, e = model(lag_s, delay_s).discrete(dt_s)
    state = np.zeros((len(a), 1))
    for _ in range(steps):
        state = a @ state + b + e * wind
    expected = (load, rate, load - drive, speed(steps * dt_s))
    assert (c @ state + d)[:, 0] == pytest.approx(expected, abs=1e-7)


def test_a_steady_wind_deflects_by_the_rope_times_force_over_weight():
    a, _, _, _, e = AxisModel(omega_radps=pendulum_radps(12), damping_ratio=0.3).continuous()
    _, sway_m = np.linalg.solve(a[1:, 1:], -e[1:, 0] * wind_disturbance_mps2(10, 8, 12_000))
    assert sway_m == pytest.approx(12 * 0.5 * 1.225 * 1.2 * 8 * 10**2 / (12_000 * G))


@pytest.mark.parametrize("dt_s", [0.02, 3.0, -0.5])
def test_the_free_swing_is_the_exponential_of_a(dt_s):
    exact = expm(AxisModel(omega_radps=OMEGA).continuous().a * dt_s)
    assert np.array(free_swing(OMEGA, dt_s)) == pytest.approx(exact[2:0:-1, 2:0:-1], abs=1e-12)


@pytest.mark.parametrize("over_s", [0.3, 1.0, 5.0])
def test_the_random_walk_response_integrates_the_squared_step_response(over_s):
    expected_s, _ = quad(lambda t: (1 - math.cos(OMEGA * t)) ** 2, 0, over_s)
    assert random_walk_response_s(OMEGA, over_s) == pytest.approx(expected_s, rel=1e-6)


def test_the_large_angle_form_is_the_linear_model_at_small_angles():
    length_m, speed_mps, wind_mps2 = G / OMEGA**2, 0.001, 0.002
    angle = momentum = 0.0
    for _ in range(1000):
        state = (angle, momentum, wind_mps2 / G)
        angle, momentum = large_angle_step(state, length_m, (speed_mps, 0.0), ZETA, 0.003)
    _, b, _, _, e = model().discrete(3.0)
    _, rate_mps, sway_m = (b * speed_mps + e * wind_mps2)[:, 0]
    assert (length_m * angle, momentum / length_m) == pytest.approx((sway_m, rate_mps), rel=1e-4)


def test_a_wide_swing_has_the_elliptic_period():
    angle, momentum = math.radians(30), 0.0
    quarter_s = math.sqrt(12 / G) * ellipk(math.sin(angle / 2) ** 2)
    for _ in range(500):
        angle, momentum = large_angle_step((angle, momentum, 0.0), 12, (0, 0), 0, quarter_s / 500)
    assert angle == pytest.approx(0, abs=1e-5)  # the small-angle period would leave 0.014
