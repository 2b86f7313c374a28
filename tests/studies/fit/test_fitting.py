"""A known crane comes back from its log, and what a log cannot show is left out."""

import numpy as np
import pytest

from cranelab.studies.fit.findings import Finding, NotIdentifiable, covariance, pooled
from cranelab.studies.fit.log import AxisLog, Priors, Series
from cranelab.studies.fit.swing import fit_swing
from tests.studies.fit.logs import DAMPING, DELAY_S, LAG_S, OFFSET_M, columns, fitted, reasons

SWING = {"rope_offset_m", "sway_damping_ratio"}
DRIVE = {"trolley.lag_ms", "trolley.delay_ms"}
UNEVEN = np.random.default_rng(2).random(3000) < 0.6


@pytest.mark.parametrize(
    ("motion", "rows"),
    [({}, slice(None)), ({}, UNEVEN), ({"hoist_mps": -0.1}, slice(None)), ({}, slice(250, None))],
    ids=["even", "uneven", "hoisting", "starts at speed"],
)
def test_a_known_crane_comes_back(tmp_path, motion, rows):
    found = fitted(tmp_path, columns(**motion), rows).values
    assert set(found) == SWING | DRIVE
    # Taking these swings for small ones would cost over 10 mm.
    assert found["rope_offset_m"] == pytest.approx(OFFSET_M, abs=0.006)
    assert found["sway_damping_ratio"] == pytest.approx(DAMPING, rel=0.03)
    assert found["trolley.lag_ms"] == pytest.approx(1000 * LAG_S, abs=25)
    assert found["trolley.delay_ms"] == pytest.approx(1000 * DELAY_S, abs=25)


def test_the_overlay_differs_by_the_noise_alone(tmp_path):
    sway, speed = fitted(tmp_path, columns()).comparisons
    assert sway.rms_residual == pytest.approx(0.05, rel=0.1)
    assert speed.rms_residual == pytest.approx(0.0005 * 2**0.5 / 0.2, rel=0.2)


def test_gusts_widen_the_errors_enough_to_cover_the_truth(tmp_path):
    calm, gusty = (fitted(tmp_path, columns(gusts=one)).findings[:2] for one in (0.0, 5e-4))
    for still, windy, true in zip(calm, gusty, (OFFSET_M, DAMPING), strict=True):
        assert windy.error > 2 * still.error
        assert abs(windy.value - true) < 3 * windy.error


def test_a_ramp_unlike_the_scenarios_is_fitted_and_not_taken_for_lag(tmp_path):
    found = fitted(tmp_path, columns(accel_mps2=0.5)).values
    assert found["trolley.accel_mps2"] == pytest.approx(0.5, rel=0.02)
    total_ms = found["trolley.lag_ms"] + found["trolley.delay_ms"]
    assert total_ms == pytest.approx(1000 * (LAG_S + DELAY_S), abs=25)


def test_a_free_swing_shows_the_rope_and_not_the_drive(tmp_path):
    fit = fitted(tmp_path, columns(speed_mps=0.0, sway_rad=0.04))
    assert set(fit.values) == SWING
    assert fit.values["rope_offset_m"] == pytest.approx(OFFSET_M, abs=0.02)
    assert "command never changed" in reasons(fit)


@pytest.mark.parametrize(
    ("column", "factor", "kept", "why"),
    [
        ("trolley_sway_deg", -1, DRIVE, "sway has the wrong sign"),
        ("trolley_sway_deg", np.pi / 180, DRIVE, "check the units"),
        ("trolley_command_mps", -1, SWING, "moves against its commands"),
        ("trolley_command_mps", 0.3, SWING, "times as fast"),
        ("trolley_command_mps", 100, SWING, "reaches 90 m/s"),
        ("rope_length_m", 0.3, DRIVE | {"sway_damping_ratio"}, "less than or equal to 5"),
    ],
)
def test_a_wrong_sign_or_unit_is_named(tmp_path, column, factor, kept, why):
    table = columns()
    fit = fitted(tmp_path, table | {column: factor * table[column]})
    assert set(fit.values) == kept
    assert why in reasons(fit)


@pytest.mark.parametrize("factor", [1000, 3000, 10_000])
def test_a_model_that_does_not_follow_the_sway_gives_no_values(factor):
    table = columns(speed_mps=0.05)
    time_s = table["time_s"]
    signals = AxisLog(
        position_m=Series(time_s, factor * table["trolley_position_m"]),
        command_mps="none",
        sway=Series(time_s, table["trolley_sway_deg"]),
        sway_unit="deg",
    )
    with pytest.raises(NotIdentifiable, match="check the units"):
        fit_swing("trolley", signals, Series(time_s, table["rope_length_m"]), Priors(1, 0.2, 0))


def test_under_two_swings_are_not_fitted(tmp_path):
    fit = fitted(tmp_path, columns(), slice(600))
    assert not SWING & set(fit.values)
    assert "1.8 swings" in reasons(fit)


def test_a_still_crane_shows_nothing(tmp_path):
    fit = fitted(tmp_path, columns(speed_mps=0.0, sway_rad=0.0))
    assert not fit.findings
    assert "sensor's noise" in reasons(fit)


def test_a_drifting_sensor_is_not_taken_for_a_swing(tmp_path):
    drift_deg = np.cumsum(np.random.default_rng(4).normal(0, 0.02, 3000))
    assert not fitted(tmp_path, columns(speed_mps=0.0) | {"trolley_sway_deg": drift_deg}).findings


def test_axes_that_disagree_widen_the_error():
    agreed = pooled([Finding("key", 1.0, 0.1), Finding("key", 1.0, 0.1)])
    disputed = pooled([Finding("key", 0.0, 0.1), Finding("key", 2.0, 0.1)])
    assert (agreed.value, agreed.error) == pytest.approx((1, 0.1 / 2**0.5))
    assert (disputed.value, disputed.error) == pytest.approx((1, 1))


def test_residuals_that_last_count_as_fewer_samples():
    residuals = np.repeat([1.0, -1.0] * 6, 100)
    assert covariance(np.ones((1200, 1)), residuals)[0, 0] == pytest.approx(1 / 11, rel=1e-3)
