import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cranelab.sim.ropes import Reeving, Ropes

LEVEL = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)


def new_ropes():
    return Ropes(Reeving(sheaves_m=(0.5, 2.5), stiffness_n=60e6, damping_s=0.005), 0.004)


def pull(ropes, stretch_m):
    # The sheaves are 0.7 m above the centre of mass.
    return ropes.pull((0.0, 0.0, 12.7), 0.0, 12.0, (0.0, 0.0, -stretch_m), LEVEL)


@settings(max_examples=100, derandomize=True, database=None, deadline=None)
@given(st.lists(st.floats(-0.05, 0.05), min_size=2, max_size=6))
def test_ropes_never_push_however_fast_they_go_slack(stretches_m):
    ropes = new_ropes()
    for stretch_m in stretches_m:
        force_n, _ = pull(ropes, stretch_m)
        assert force_n[2] >= 0
        assert stretch_m > -1e-9 or ropes.load_n == 0


def test_tension_is_stiffness_times_stretch_and_its_rate():
    ropes = new_ropes()
    force_n, torque_nm = pull(ropes, 0.006)
    assert force_n == pytest.approx([0, 0, 4 * 60e6 / 12 * 0.006])
    assert torque_nm == pytest.approx([0, 0, 0], abs=1e-6)
    pull(ropes, 0.007)
    assert ropes.load_n == pytest.approx(4 * 60e6 / 12 * (0.007 + 0.005 * 0.001 / 0.004))
