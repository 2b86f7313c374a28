import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import expm

from cranelab.control.estimation.corner_error import worst_corner_m
from cranelab.control.estimation.gusts import Gusts
from cranelab.control.estimation.kalman import KalmanFilter, transition
from cranelab.core.signals import Speeds
from tests.control.bench import JOB, SPEC, TWISTLOCKS_M, Swing, hole

A = "spreader-a"
AT_A_CORNER = np.array([1, 1, 6])  # metres for each axis's unit


def follow(ticks_ago=lambda rng: 4, *, stamp_late=False, box_scale=1.0):
    """Eight seconds of a swing under moving drives, with the two cameras taking turns."""
    rng = np.random.default_rng(1)
    swing = Swing(target=(0.3, -0.2, 0.03), start=(0.3, 0.2, 0.005))
    swing.push = np.array([0.05, 0, 0])
    for _ in range(25):
        swing.advance()
    estimator = KalmanFilter(SPEC, JOB.container, tuple(swing.error), swing.telemetry(), Gusts())
    for tick in range(400):
        swing.advance(Speeds(0.1 * math.sin(swing.now_s), -0.03, 0.003))
        estimator.predict(swing.telemetry())
        if tick % 2:
            camera, twistlock_m = list(TWISTLOCKS_M.items())[tick // 2 % 2]
            view = swing.view(
                camera,
                ticks_ago=ticks_ago(rng),
                holes_m=[np.multiply(twistlock_m, box_scale)],
                noise_m=rng.normal(0, 0.001, 2),
            )
            estimator.fuse(
                replace(view, captured_s=swing.now_s) if stamp_late else view, twistlock_m
            )
    return swing, estimator


@pytest.mark.parametrize("dt_s", [0.02, 3.0, -0.5])
def test_the_transition_is_the_exponential_of_the_pendulum_equation(dt_s):
    omega = (0.9, 1.3, 0.6)
    dynamics = np.zeros((10, 10))
    dynamics[0:3, 3:6] = np.eye(3)
    dynamics[3:6, 0:3] = dynamics[3:6, 6:9] = -np.diag(np.square(omega))
    assert transition(omega, dt_s) == pytest.approx(expm(dynamics * dt_s), abs=1e-12)


def off_m(estimated, true):
    return np.abs(np.subtract(estimated, true) * AT_A_CORNER).max()


def test_it_finds_error_rate_and_sway_from_single_noisy_views():
    swing, estimator = follow()
    estimate, truth = estimator.estimate, swing.estimate()
    assert off_m(estimate.error, truth.error) < 0.0015
    assert off_m(estimate.error_rate, truth.error_rate) < 0.004
    assert off_m(estimate.sway, truth.sway) < 0.007
    assert off_m(estimator.equilibrium, swing.target - swing.push) < 0.007


def test_half_a_second_of_latency_is_taken_out():
    swing, estimator = follow(lambda rng: 25)
    assert off_m(estimator.estimate.error, swing.error) < 0.004
    swing, misled = follow(lambda rng: 25, stamp_late=True)
    assert off_m(misled.estimate.error, swing.error) > 0.04


def test_views_may_come_in_any_order():
    swing, estimator = follow(lambda rng: int(rng.integers(0, 20)))
    assert off_m(estimator.estimate.error, swing.error) < 0.002


def test_a_box_at_the_edge_of_its_tolerance_is_centred_and_the_diagonal_error_counted():
    diagonal_error_m = 0.0095
    swing, estimator = follow(box_scale=1 + diagonal_error_m / math.hypot(*TWISTLOCKS_M[A]))
    assert off_m(estimator.estimate.error, swing.error) < 0.0015
    forecast = estimator.forecast(0, 0)
    assert forecast.bound_m(0) - forecast.expected_m == pytest.approx(diagonal_error_m, abs=0.001)


def test_the_forecast_is_where_the_spreader_goes_if_the_drives_stop():
    swing, estimator = follow()
    forecast = estimator.forecast(0.8, 0.08)
    swing.speed = np.zeros(3)
    for _ in range(40):
        swing.advance()
    true_m = worst_corner_m(JOB.container, swing.error)
    assert abs(forecast.expected_m - true_m) < 2.5 * forecast.sigma_m < 0.015
    assert estimator.forecast(0.8, 0.5).sigma_m > forecast.sigma_m


@pytest.mark.parametrize(
    ("shift_m", "sigma_m"), [(0.03, 0.001), (0.2, 1.0), (math.nan, 0.001), (0.0, math.nan)]
)
def test_a_hole_outside_the_gate_or_not_a_number_changes_nothing(shift_m, sigma_m):
    swing, estimator = follow()
    view, before = swing.view(A), estimator.estimate
    bad = hole(np.add(view.holes[0].position_m, (shift_m, 0)).tolist(), sigma_m)
    assert estimator.fuse(replace(view, holes=(bad,)), TWISTLOCKS_M[A]) is None
    assert estimator.estimate == before


def test_the_targets_hole_is_picked_out_from_junk():
    swing, estimator = follow()
    view = swing.view(A)
    holes = (hole((math.nan, 0)), hole(TWISTLOCKS_M[A]), *view.holes)
    assert estimator.fuse(replace(view, holes=holes), TWISTLOCKS_M[A]) is view.holes[0]
