import math
from dataclasses import replace

import pytest

from cranelab.core.signals import Box, Lock, Telemetry
from cranelab.core.units import clamp

READING = Telemetry(
    measured_s=10.0,
    position=(0, 0, 0),
    speed=(0, 0, 0),
    rope_length_m=12,
    payout_mps=0,
    rope_load_n=1e5,
    tilt_rad=(0, 0),
    wind_mps=0,
    landed_pins=(False,) * 4,
    locks=(Lock.OPEN, Lock.OPEN, Lock.OPEN, Lock.TURNING),
)


@pytest.mark.parametrize(
    ("now_s", "fresh"), [(10, True), (10.1, True), (10.3, False), (9.9, False)]
)
def test_a_reading_is_fresh_only_for_a_while_after_its_stamp(now_s, fresh):
    assert READING.is_fresh(now_s, 0.2) is fresh


@pytest.mark.parametrize(
    "broken",
    [{"measured_s": math.nan}, {"position": (0, math.nan, 0)}, {"rope_load_n": math.inf}],
    ids=str,
)
def test_a_reading_that_is_not_a_number_is_stale(broken):
    assert not replace(READING, **broken).is_fresh(10, 0.2)


def test_locks_agree_only_when_all_four_do():
    assert not READING.all_locks(Lock.OPEN)
    assert replace(READING, locks=(Lock.OPEN,) * 4).all_locks(Lock.OPEN)


def test_the_top_left_pixel_is_a_box_from_0_to_1_centred_on_0():
    assert Box(0, 0, 1, 1).centre_px == (0, 0)
    assert Box.around((0, 0), 1, 1) == (0, 0, 1, 1)


def test_clamp_does_not_turn_nan_into_full_speed():
    assert [clamp(value, 1) for value in (-3, 0.5, 3)] == [-1, 0.5, 1]
    assert math.isnan(clamp(math.nan, 1))
