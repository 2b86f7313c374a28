import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cranelab.control.planning.shaping import ShapedMove
from cranelab.core.crane_model import frequencies_radps
from cranelab.scenarios import Scenario
from cranelab.scenarios.nominal_crane import crane_spec
from tests.control.bench import SPEC, TICK_S
from tests.sim.plants import FRICTIONLESS, period_s, plant_of, run, sway_m


def residual_m(move, omega_radps):
    """The swing that is left is the speed's Fourier transform at the pendulum's frequency."""
    times_s = np.arange(0, move.duration_s + 1, TICK_S)
    speeds_mps = np.array([move.speeds(time_s)[:2] for time_s in times_s])
    assert np.abs(np.diff(speeds_mps[:, 0])).max() <= SPEC.axes.trolley.max_accel * TICK_S
    return TICK_S * speeds_mps.sum(axis=0), TICK_S * np.abs(
        np.exp(1j * omega_radps * times_s) @ speeds_mps
    )


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.floats(-20, 20), st.floats(-13, 13), st.floats(0.5, 1.5), st.sampled_from(["zv", "zvd"]))
def test_a_shaped_move_arrives_and_leaves_no_swing(x_m, y_m, omega_radps, shaper):
    move = ShapedMove((x_m, y_m), SPEC.axes, (omega_radps,) * 3, shaper)
    moved_m, swing_m = residual_m(move, omega_radps)
    assert [*moved_m, *swing_m] == pytest.approx([x_m, y_m, 0, 0], abs=1e-3)


def test_zvd_forgives_a_wrong_frequency_by_the_square_of_what_zv_does():
    zv, zvd = (
        residual_m(ShapedMove((20, 0), SPEC.axes, (1.0,) * 3, shaper), 1.08)[1][0]
        for shaper in ("zv", "zvd")
    )
    assert zvd / zv == pytest.approx(math.sin(0.08 * math.pi / 2), rel=0.02)


@pytest.mark.parametrize("axis", [0, 1])
def test_the_model_has_the_period_of_splayed_ropes(axis):
    crane = {"sheave_spacing_m": (0.8, 5.4), "trolley_sheave_spacing_m": (1.3, 5.6), **FRICTIONLESS}
    with plant_of(crane=crane, start={"sway_deg": np.eye(2)[axis].tolist()}) as plant:
        trace = run(plant, 25)
    believed = frequencies_radps(crane_spec(Scenario(crane=crane)), 12.0)
    assert 2 * math.pi / believed[axis] == pytest.approx(
        period_s(trace, sway_m(trace, axis)), rel=0.01
    )
