import math

import numpy as np
import pytest

from cranelab.hil.calibration.swing import free_swings, response

TIME_S = np.cumsum(np.random.default_rng(1).uniform(0.01, 0.03, 1000))
TIME_S -= TIME_S[0]
OMEGA = np.full(len(TIME_S), 0.9)


def test_a_drive_that_starts_at_a_steady_speed_leaves_a_swing_of_speed_over_omega():
    load_m = response(TIME_S, 0.2 * TIME_S, OMEGA, 0.0, (0.0, 0.0))
    # The rule loses (ω dt)² / 12 of the phase: 0.1 mm of this swing in 20 s.
    assert load_m == pytest.approx(0.2 * (TIME_S - np.sin(0.9 * TIME_S) / 0.9), abs=3e-4)


def test_a_free_swing_decays_as_a_damped_oscillator():
    damped_radps = 0.9 * math.sqrt(1 - 0.1**2)
    expected = 0.9 / damped_radps * np.exp(-0.09 * TIME_S) * np.sin(damped_radps * TIME_S)
    assert free_swings(TIME_S, OMEGA, 0.1)[1] == pytest.approx(expected, abs=3e-4)
