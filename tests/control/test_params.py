import json
import math
from dataclasses import asdict, replace

import pytest
from scipy.stats import chi2, norm

from cranelab.control.controllers.hoist import Hoist
from cranelab.control.estimation.track import Track
from cranelab.control.params import DEFAULT_PARAMS, AssociationParams, HoistParams, KalmanParams
from tests.control.bench import JOB, SPEC, TICK_S, TWISTLOCKS_M, Swing


def test_the_parameters_are_plain_finite_data():
    stored = json.loads(json.dumps(asdict(DEFAULT_PARAMS), allow_nan=False))
    assert KalmanParams(**stored["kalman"]) == DEFAULT_PARAMS.kalman


@pytest.mark.parametrize("probability", [1e-6, 0.01, 0.2])
def test_thresholds_are_the_quantiles_of_their_probabilities(probability):
    gate = KalmanParams(false_reject_probability=probability).gate_chi_squared
    sigmas = AssociationParams(wrong_row_probability=probability).confirm_sigmas
    assert (chi2.sf(gate, 2), norm.sf(sigmas)) == pytest.approx((probability, probability))


@pytest.mark.parametrize(("max_offset_m", "found"), [(1.3, True), (0.5, False)])
def test_a_track_obeys_the_parameters_that_it_is_given(max_offset_m, found):
    params = replace(DEFAULT_PARAMS, association=AssociationParams(max_offset_m=max_offset_m))
    track, swing = Track(SPEC, JOB, params), Swing(target=(0.9, 0, 0))
    for _ in range(100):
        swing.advance()
        track.update(swing.now_s, swing.telemetry(), [swing.view(name) for name in TWISTLOCKS_M])
    assert track.sight(swing.now_s).is_fresh is found


def test_the_hoist_plans_with_the_share_that_it_is_given():
    axis = SPEC.axes.hoist
    hoist = Hoist(axis, TICK_S, HoistParams(plan_share=0.5, max_correction_mps=0))
    peak_mps = max(hoist.payout_mps(10, 0, 0, math.inf) for _ in range(300))
    assert peak_mps == pytest.approx(0.5 * axis.max_speed)
