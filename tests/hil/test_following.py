"""Against the simulator's drive, which has a jerk limit that the monitor's model lacks."""

from collections import deque

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cranelab.hil.following import Following
from cranelab.sim.drive import Drive
from tests.control.bench import SPEC, TICK_S

GANTRY = SPEC.axes.gantry


def first_departure(plan, reading=lambda now_s, position, speed: (position, speed), late_ticks=2):
    drive, following = Drive(GANTRY, 0.0, TICK_S), Following(GANTRY, 0.05, 0.15)
    on_the_wire = deque([0.0] * late_ticks)
    speeds = [speed for speed, for_s in plan for _ in range(round(for_s / TICK_S))]
    for tick, speed in enumerate(speeds):
        now_s = tick * TICK_S
        if what := following.departure(now_s, *reading(now_s, drive.encoder, drive.speed)):
            return now_s, what
        following.commanded(now_s, speed)
        on_the_wire.append(speed)
        drive.request(on_the_wire.popleft())
        drive.step()
    return None


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.floats(-1.5, 1.5), st.floats(0.02, 4)), max_size=8), st.integers(0, 5))
def test_a_sound_drive_never_trips_it(plan, late_ticks):
    assert first_departure(plan, late_ticks=late_ticks) is None


@pytest.mark.parametrize(
    ("speed", "reading", "by_s", "what"),
    [
        (0.25, lambda t, at, v: (at, v * (t < 3)), 3.0, "speed departs"),  # jammed
        (0.25, lambda t, at, v: (-at, -v), 0.7, "speed departs"),
        (0.05, lambda t, at, v: (10 * at, 10 * v), 0.4, "speed departs"),
        (0.03, lambda t, at, v: (0.0, 0.0), 2.5, "speed departs"),  # too slow to trip at once
        (0.0, lambda t, at, v: (0.02 * t, 0.02), 2.8, "speed departs"),  # a brake that slips
        (0.25, lambda t, at, v: (min(at, 0.3), v), 2.5, "position does not follow"),
    ],
)
def test_an_axis_that_does_not_follow_is_caught(speed, reading, by_s, what):
    at_s, said = first_departure([(speed, 10)], reading)
    assert (at_s <= by_s + 1e-9, what in said) == (True, True), at_s
