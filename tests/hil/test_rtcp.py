import time

import pytest

from cranelab.hil.rtcp import LatencyProof, SenderTime

LATENCY_S, YEAR_S = 0.1, 3e7


class Camera:
    """Its clock is `ahead_s` of ours. Our stamps take every frame for prompt."""

    def __init__(self, ahead_s, is_trusted=True):
        self.proof, self.ahead_s, self.ssrc, self.rtp_s = (
            LatencyProof(LATENCY_S, trusts_wall_clock=is_trusted),
            ahead_s,
            7,
            47_720,
        )

    def frame(self, after_s, late_s=0.0, *, restamped=False):
        taken_s = after_s - late_s
        unix_s = time.time() + self.ahead_s + (after_s if restamped else taken_s)
        sent = SenderTime(self.ssrc, (self.rtp_s + taken_s) % (2**32 / 90_000), unix_s)
        return self.proof.note(time.monotonic() + after_s, sent)


@pytest.mark.parametrize("ahead_s", [0, 20, -YEAR_S])
@pytest.mark.parametrize(("late_s", "restamped"), [(3.5, False), (9, True)])
def test_a_stream_that_comes_back_late_is_unproven_until_it_catches_up(ahead_s, late_s, restamped):
    camera = Camera(ahead_s, is_trusted=False)
    camera.frame(0)
    assert camera.proof.is_proved
    camera.proof.lose_connection()
    assert "no RTCP" in camera.proof.trouble
    camera.frame(20, late_s, restamped=restamped)
    assert f"{late_s:.1f} s later than before" in camera.proof.trouble
    assert camera.frame(21, 0.15) == pytest.approx(0.15, abs=0.02)
    assert camera.proof.trouble == ""


@pytest.mark.parametrize(("late_s", "is_proved"), [(0, True), (3.5, False)])
def test_a_restarted_stream_is_judged_by_the_cameras_clock_even_if_that_is_wrong(late_s, is_proved):
    camera = Camera(-YEAR_S)
    camera.frame(0)
    camera.proof.lose_connection()
    camera.ssrc, camera.rtp_s = 8, 100
    camera.frame(20, late_s)
    assert camera.proof.is_proved == is_proved


@pytest.mark.parametrize(("ahead_s", "is_proved"), [(0, True), (-2 * YEAR_S, False)])
def test_a_rebooted_camera_is_believed_only_if_its_clock_is_set(ahead_s, is_proved):
    camera = Camera(-YEAR_S)
    camera.frame(0)
    camera.proof.lose_connection()
    camera.ssrc, camera.ahead_s = 8, ahead_s
    camera.frame(20)
    assert camera.proof.is_proved == is_proved


def test_by_default_a_stream_that_restarts_behind_a_relay_stays_unproven():
    camera = Camera(0, is_trusted=False)
    camera.frame(0)
    camera.proof.lose_connection()
    camera.ssrc, camera.rtp_s = 8, 100
    camera.frame(20, 3.5, restamped=True)
    assert "trust_rtcp_clock is off" in camera.proof.trouble


def test_a_stream_that_is_late_from_the_start_is_named():
    camera = Camera(0)
    camera.frame(0, 3.5)
    assert "3.5 s older than latency_ms" in camera.proof.trouble


def test_a_clock_that_is_stepped_during_a_connection_changes_nothing():
    camera = Camera(0)
    camera.frame(0)
    camera.ahead_s = -5
    assert (camera.frame(1), camera.proof.trouble) == (0, "")
