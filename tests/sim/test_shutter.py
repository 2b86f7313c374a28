import numpy as np
import pytest

from cranelab.sim.shutter import Shutter, Timing

TIMING = Timing(rate_hz=15, latency_s=0.08, jitter_s=0.01)


def frames(shutter, every_s):
    """Arrival and capture times over 20 s."""
    polls = ((now_s, shutter.newest_capture_s(now_s)) for now_s in np.arange(0, 20, every_s))
    return np.array([poll for poll in polls if poll[1] is not None]).T


def test_frames_come_once_each_at_the_rate_and_late_by_the_latency_and_its_jitter():
    arrived_s, captured_s = frames(Shutter("a", TIMING, seed=1), 0.0005)
    assert np.diff(captured_s) == pytest.approx(1 / 15)
    age_s = arrived_s - captured_s
    assert (age_s.min(), age_s.max()) == pytest.approx((0.07, 0.09), abs=0.001)


def test_a_slow_reader_gets_the_newest_frame_and_never_falls_behind():
    arrived_s, captured_s = frames(Shutter("a", TIMING, seed=1), 0.5)
    assert (arrived_s - captured_s).max() <= 0.09 + 1 / 15


def test_jitter_larger_than_the_latency_never_delivers_early_or_out_of_order():
    timing = Timing(rate_hz=15, latency_s=0.01, jitter_s=0.3)
    arrived_s, captured_s = frames(Shutter("a", timing, seed=1), 0.002)
    assert (arrived_s >= captured_s).all()
    assert (np.diff(captured_s) > 0).all()


def test_two_cameras_are_not_synchronised():
    assert len({Shutter(name, TIMING, seed=1).newest_capture_s(1.0) for name in "ab"}) == 2


def test_dropped_frames_never_arrive_and_late_ones_arrive_late():
    shutter = Shutter("a", TIMING, seed=1)
    shutter.faults.inject("camera_drop", 2.0, 3.0)
    shutter.faults.inject("camera_late", 10.0, amount=0.4)
    arrived_s, captured_s = frames(shutter, 0.002)
    assert not ((captured_s >= 2) & (captured_s < 3)).any()
    assert arrived_s - captured_s == pytest.approx(np.where(captured_s < 10, 0.08, 0.48), abs=0.013)
