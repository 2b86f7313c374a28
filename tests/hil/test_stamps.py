import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cranelab.hil.stamps import Stamps

LATENCY_S, PERIOD_S = 0.08, 0.04


@settings(max_examples=60, deadline=None, derandomize=True)
@given(delays_s=st.lists(st.floats(0, 2), max_size=50), origin_s=st.floats(-1e5, 1e5))
def test_a_delay_on_the_way_does_not_move_the_capture_time(delays_s, origin_s):
    stamps, arrived_s = Stamps(LATENCY_S), 0.0
    for index, delay_s in enumerate([0.0, *delays_s]):
        taken_s = 500 + index * PERIOD_S
        arrived_s = max(arrived_s, taken_s + LATENCY_S + delay_s)
        # Over these 4 s, the allowance for drift comes to 0.8 ms.
        captured_s = stamps.captured_s(arrived_s, origin_s + index * PERIOD_S)
        assert captured_s == pytest.approx(taken_s, abs=1e-3)
        assert stamps.late_s == pytest.approx(arrived_s - taken_s - LATENCY_S, abs=1e-3)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(stream_times_s=st.lists(st.none() | st.floats(-1e5, 1e5), max_size=30))
def test_no_stream_clock_makes_a_frame_younger_than_the_latency(stream_times_s):
    stamps = Stamps(LATENCY_S)
    for index, stream_s in enumerate(stream_times_s):
        arrived_s = 500 + index * PERIOD_S
        assert stamps.captured_s(arrived_s, stream_s) <= arrived_s - LATENCY_S + 1e-9


@pytest.mark.parametrize("drift", [-1e-4, 1e-4])
def test_a_cameras_clock_may_drift_for_an_hour(drift):
    stamps = Stamps(LATENCY_S)
    for taken_s in range(3600):
        captured_s = stamps.captured_s(taken_s + LATENCY_S, taken_s * (1 + drift))
    assert captured_s == pytest.approx(taken_s, abs=1e-6)
