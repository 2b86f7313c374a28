import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cranelab.core.axes import AxisSpec
from cranelab.sim.drive import Drive, DriveNonidealities

DT_S = 0.004
TROLLEY = AxisSpec(
    max_speed=1.17, max_accel=0.3, max_jerk=1.5, lag_s=0.1, encoder_step=0.001, travel=(-99, 99)
)
quick = settings(max_examples=40, derandomize=True, database=None, deadline=None)
specs = st.builds(
    replace,
    st.just(TROLLEY),
    max_speed=st.floats(0.25, 3),
    max_accel=st.floats(0.1, 2),
    max_jerk=st.floats(0.2, 20),
    lag_s=st.floats(0, 0.3),
)
programmes = st.lists(st.tuples(st.floats(-5, 5), st.integers(1, 150)), min_size=1, max_size=6)


def follow(drive, programme):
    """Position and speed at every step, with each (speed, ticks) requested at 50 Hz."""
    states = [(drive.position, drive.speed)]
    for speed, ticks in programme:
        for _ in range(ticks):
            drive.request(speed)
            for _ in range(5):
                drive.step()
                states.append((drive.position, drive.speed))
    return np.array(states).T


@quick
@given(specs, programmes)
def test_no_commands_break_the_speed_acceleration_or_jerk_limit(spec, programme):
    _, speed = follow(Drive(spec, 0.0, DT_S), programme)
    assert np.abs(speed).max() <= spec.max_speed + 1e-9
    assert np.abs(np.diff(speed)).max() / DT_S <= spec.max_accel + 1e-9
    assert np.abs(np.diff(speed, 2)).max() / DT_S**2 <= spec.max_jerk + 1e-6


@quick
@given(specs, programmes, st.floats(0.05, 2))
def test_no_commands_take_it_past_the_ends_of_travel(spec, programme, end_m):
    drive = Drive(replace(spec, travel=(-end_m, end_m)), 0.0, DT_S)
    position, _ = follow(drive, [*programme, (5, 300), (-5, 600)])
    assert np.abs(position).max() <= end_m + 1e-4


def test_it_can_reach_an_end_of_travel_and_leave_it():
    drive = Drive(replace(TROLLEY, travel=(-1, 1)), 0.0, DT_S)
    assert follow(drive, [(5, 500)])[0, -1] == pytest.approx(1, abs=0.002)
    assert follow(drive, [(-0.2, 100)])[1, -1] == pytest.approx(-0.2, rel=0.01)


def test_it_reaches_a_speed_in_the_least_time_that_its_limits_allow():
    _, speed = follow(Drive(replace(TROLLEY, lag_s=0), 0.0, DT_S), [(0.9, 200)])
    assert np.argmax(speed > 0.9 - 1e-9) * DT_S == pytest.approx(0.9 / 0.3 + 0.3 / 1.5, abs=0.01)
    assert speed.max() == pytest.approx(0.9, abs=1e-6)


def test_speed_lags_by_the_time_constant():
    _, speed = follow(Drive(replace(TROLLEY, max_accel=1e4, max_jerk=1e9), 0.0, DT_S), [(1, 20)])
    assert speed == pytest.approx(1 - np.exp(-np.arange(len(speed)) * DT_S / 0.1), abs=1e-9)


def test_a_speed_that_is_not_a_number_brakes():
    position, speed = follow(Drive(TROLLEY, 0.0, DT_S), [(0.3, 100), (math.nan, 150)])
    assert speed[-1] == pytest.approx(0, abs=1e-6)
    assert position[-1] == pytest.approx(0.6, abs=0.001)


@pytest.mark.parametrize(
    ("true_m", "read_m"), [(1.2344, 1.234), (1.2346, 1.235), (-0.0007, -0.001)]
)
def test_the_encoder_reads_the_nearest_step(true_m, read_m):
    assert Drive(TROLLEY, true_m, DT_S).encoder == pytest.approx(read_m, abs=1e-12)


def test_a_delay_shifts_the_whole_response_and_a_dead_band_swallows_small_references():
    _, prompt = follow(Drive(TROLLEY, 0.0, DT_S), [(0.3, 100)])
    _, late = follow(Drive(replace(TROLLEY, delay_s=25 * DT_S), 0.0, DT_S), [(0.3, 100)])
    assert late[25:] == pytest.approx(prompt[:-25])
    _, speed = follow(Drive(TROLLEY, 0.0, DT_S, DriveNonidealities(dead_band=0.01)), [(0.009, 50)])
    assert not speed.any()


def test_backlash_is_lost_at_each_reversal_and_the_encoder_does_not_show_it():
    drive = Drive(TROLLEY, 0.0, DT_S, DriveNonidealities(backlash=0.02))
    for speed, behind_m in ((0.2, 0.01), (-0.2, -0.01)):
        follow(drive, [(speed, 200)])
        assert drive.encoder - drive.position == pytest.approx(behind_m, abs=TROLLEY.encoder_step)
