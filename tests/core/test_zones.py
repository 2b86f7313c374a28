import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cranelab.core.axes import Axes
from cranelab.core.zones import Zone, around_load_m, axis_speeds, from_load_m
from cranelab.scenarios import Scenario
from cranelab.scenarios.nominal_guard import unwatched_spec
from cranelab.sim.drive import Drive
from tests.control.bench import SPEC

GUARD = unwatched_spec(Scenario())


@pytest.mark.parametrize(("speed_mps", "separation_m"), [(1.17, 11.4), (0.2, 3.4)])
def test_the_separation_is_iso_13855s_worked_by_hand(speed_mps, separation_m):
    # 0.6 s to react, 0.3 m/s² of braking at once, and C = 1.2 m.
    prompt = replace(SPEC.axes.trolley, max_accel=0.3, max_jerk=1e9, lag_s=0.0)
    axes = Axes(trolley=prompt, gantry=prompt, skew=prompt, hoist=prompt)
    guard = replace(GUARD, frame_s=0.3 / 2.25, allowance_m=1.2)
    assert guard.separation_m(axes, (speed_mps, 0, 0, 0)) == pytest.approx(separation_m, abs=0.05)


@pytest.mark.parametrize("axis", [0, 1, 3])
@pytest.mark.parametrize("limit_mps", [0.25, 0.5])
def test_a_simulated_drive_is_at_rest_before_a_walker_has_used_up_the_separation(axis, limit_mps):
    speeds = axis_speeds(SPEC.axes, limit_mps)
    drive, dt_s = Drive(SPEC.axes.main[axis], 4.0, 0.004), 0.004
    drive.request(speeds[axis])
    for _ in range(1000):
        drive.step()
    drive.request(0)
    from_m, steps = drive.position, 0
    while drive.speed > 0.005:
        drive.step()
        steps += 1
    travel_m = (drive.position - from_m + speeds[axis] * GUARD.reaction_s) * (axis != 3)
    used_m = 1.6 * (GUARD.reaction_s + steps * dt_s) + travel_m
    assert 1.5 < used_m <= GUARD.separation_m(SPEC.axes, speeds) - GUARD.allowance_m


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.floats(-20, 20), st.floats(-20, 20), st.floats(-math.pi, math.pi), st.floats(1, 9))
def test_the_drawn_zone_is_the_one_that_is_measured(x_m, y_m, heading_rad, reach_m):
    half_m, load = (1.2, 6.1), (0.5, -1.0, heading_rad)
    drawn = Zone(kind="danger", polygon_m=tuple(map(tuple, around_load_m(half_m, load, reach_m))))
    measured_m = from_load_m(half_m, load, (x_m, y_m))
    if measured_m > 0:  # the corners' chords cut 0.5% off the reach
        assert drawn.distance_m((x_m, y_m)) == pytest.approx(measured_m - reach_m, abs=0.05)
    assert np.sign(drawn.distance_m(load[:2])) == -1


def test_travel_on_two_axes_is_along_the_diagonal():
    axes = SPEC.axes.replaced(gantry=SPEC.axes.trolley)
    still, along, both = (
        GUARD.separation_m(axes, (x, y, 0, 0.9)) for x, y in ((0, 0), (0.3, 0), (0.3, 0.3))
    )
    assert both - still == pytest.approx(math.sqrt(2) * (along - still))
