import math

import numpy as np
import pytest
from scipy.signal import welch

from cranelab.core.drag import DragModel
from cranelab.sim.wind import Wind

MEAN_MPS, SIGMA_MPS, LENGTH_M = 8.0, 0.19 * 8.0, 1.7 * 63


def gusts_mps(seed, times_s):
    """Along and across a wind that blows toward +x."""
    wind = Wind(MEAN_MPS, math.radians(270), 0.19, seed)
    return np.array([wind.velocity_mps(time_s) for time_s in times_s]) - (MEAN_MPS, 0)


@pytest.mark.parametrize(("from_deg", "toward"), [(0, (0, -8)), (90, (-8, 0)), (180, (0, 8))])
def test_the_direction_is_the_bearing_that_it_blows_from(from_deg, toward):
    wind = Wind(8, math.radians(from_deg), 0.0, seed=1)
    assert wind.velocity_mps(3.33) == pytest.approx(toward, abs=1e-12)


def test_calm_has_no_gusts():
    assert Wind(0, 1.0, 0.19, seed=1).velocity_mps(7.0) == (0, 0)


def test_gusts_have_the_stated_deviation_along_and_across():
    gusts = np.vstack([gusts_mps(seed, np.arange(1000) * 97.0) for seed in range(8)])
    # The bands hold 97% of the variance, and 8000 draws leave 0.8% of scatter.
    assert gusts.std(axis=0) == pytest.approx([SIGMA_MPS, 0.8 * SIGMA_MPS], rel=0.04)
    assert gusts.mean(axis=0) == pytest.approx([0, 0], abs=0.06)
    assert abs(np.corrcoef(gusts.T)[0, 1]) < 0.04


@pytest.mark.parametrize(
    ("record_s", "seeds", "band_hz"),
    [(1000, 8, (0.02, 0.06)), (200, 20, (0.5, 1.0)), (40, 150, (0.11, 0.19))],
    ids=["slow", "fast", "a short run at the sway frequency"],
)
def test_gusts_follow_the_kaimal_spectrum(record_s, seeds, band_hz):
    records = [gusts_mps(seed, np.arange(0, record_s, 0.2))[:, 0] for seed in range(seeds)]
    hz, power = welch(np.array(records), fs=5, nperseg=min(len(records[0]), 1000))
    kaimal = 4 * SIGMA_MPS**2 * LENGTH_M / MEAN_MPS / (1 + 6 * hz * LENGTH_M / MEAN_MPS) ** (5 / 3)
    band = (hz >= band_hz[0]) & (hz <= band_hz[1])
    assert power.mean(axis=0)[band].sum() == pytest.approx(kaimal[band].sum(), rel=0.12)


def test_the_wind_depends_on_the_seed_and_not_on_when_it_was_asked():
    assert (gusts_mps(1, [50.0, 0.3, 7.25])[2] == gusts_mps(1, [7.25])).all()
    assert (gusts_mps(1, [7.25]) != gusts_mps(2, [7.25])).all()


@pytest.mark.parametrize(
    ("air_mps", "heading_deg", "expected"),
    [
        ((10, 0), 0, (588, 0, -0.4 * 588)),
        ((0, -10), 0, (0, -220.5, 0)),
        ((10, 0), 90, (220.5, 0, 0)),
        ((0, 10), 90, (0, 588, -0.4 * 588)),
        ((10, 0), 180, (588, 0, 0.4 * 588)),
    ],
)
def test_drag_and_its_torque_turn_with_the_load(air_mps, heading_deg, expected):
    drag_model = DragModel(side_m2=8, end_m2=3, centre_offset_m=0.4)
    assert drag_model.load(air_mps, math.radians(heading_deg)) == pytest.approx(expected, abs=1e-9)
