import math
from dataclasses import replace

import pytest

from cranelab.control.estimation.track import Track
from cranelab.core.signals import Health
from tests.control.bench import JOB, SPEC, TWISTLOCKS_M, Swing

A, B = TWISTLOCKS_M


def watch(track, swing, for_s, look):
    """Cameras at 10 Hz, out of step by 60 ms. Says whether the track was ever confirmed."""
    ever = False
    for tick in range(round(for_s * 50)):
        swing.advance()
        camera = {0: A, 3: B}.get(tick % 5)
        track.update(swing.now_s, swing.telemetry(), look(camera) if camera else [])
        ever = ever or track.estimator is not None
    return ever


@pytest.fixture
def tracking():
    track, swing = Track(SPEC, JOB), Swing(target=(0.9, -0.9, 0.03), start=(0.3, 0.3, 0))
    watch(track, swing, 2, lambda camera: [swing.view(camera)])
    assert track.sight(swing.now_s).is_fresh
    return track, swing


def test_the_next_row_is_refused_even_when_a_swing_carries_the_spreader_over_it():
    swing = Swing(target=(2.0, 0, 0), start=(1.0, 0, 0), rope_m=30)
    assert not watch(Track(SPEC, JOB), swing, 12, lambda camera: [swing.view(camera)])


def test_a_neighbours_hole_is_refused_even_when_motion_between_frames_makes_it_fit():
    swing = Swing(target=(0, 0, 0), start=(0, 2.0, 0))
    x_m, y_m = TWISTLOCKS_M[A]
    holes_m = {A: [(x_m + 0.478, y_m)], B: None}
    assert not watch(
        Track(SPEC, JOB), swing, 7, lambda camera: [swing.view(camera, holes_m=holes_m[camera])]
    )


@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        ({"health": Health.FROZEN}, "spreader-b is frozen"),
        ({"health": Health.BLIND}, "spreader-b is blind"),
        ({"holes": ()}, "not in sight"),
        ({"captured_s": 1.99}, "spreader-b gives no fresh frames"),
        ({"captured_s": 99.0}, "spreader-b gives no fresh frames"),
        ({"captured_s": math.nan}, "spreader-b gives no fresh frames"),
        ({"camera": "zone"}, "spreader-b gives no fresh frames"),
    ],
    ids=["frozen", "blind", "empty", "repeated", "from the future", "no time", "unknown camera"],
)
def test_one_bad_camera_makes_the_sight_stale_and_says_why(tracking, spoil, why):
    track, swing = tracking
    changes = {A: {}, B: spoil}
    watch(track, swing, 0.7, lambda camera: [replace(swing.view(camera), **changes[camera])])
    sight = track.sight(swing.now_s)
    assert not sight.is_fresh
    assert why in str(sight.why_blind)


@pytest.mark.parametrize(
    ("before_m", "after_m", "knocked"),
    [
        ([0], [0.2], True),
        ([0, 0.6], [0.2, 0.8], True),
        ([0, 0.2], [0.2], False),
        ([0, 0.6], [0.2, 0.6], False),
        ([0], [0.6], False),
    ],
    ids=["one jumps", "all jump", "a mark stays", "a mark appears", "a neighbour's appears"],
)
def test_a_camera_is_out_of_line_only_if_its_whole_picture_jumps(before_m, after_m, knocked):
    track, swing = Track(SPEC, JOB), Swing(target=(0.3, -0.2, 0.01))
    x_m, y_m = TWISTLOCKS_M[B]
    for for_s, offsets_m in ((2, [0]), (0.5, before_m), (0.5, after_m)):
        holes_m = {A: None, B: [(x_m - by_m, y_m) for by_m in offsets_m]}
        watch(track, swing, for_s, lambda name, by=holes_m: [swing.view(name, holes_m=by[name])])
    assert ("spreader-b is out of line" in str(track.sight(swing.now_s).why_blind)) is knocked


def test_a_late_frame_does_not_age_the_sight(tracking):
    track, swing = tracking
    before = track.sight(swing.now_s)
    assert track.update(swing.now_s, swing.telemetry(), [swing.view(A, ticks_ago=20)])
    assert track.sight(swing.now_s) == before


def test_a_lost_target_is_forgotten_and_then_found_again(tracking):
    track, swing = tracking
    watch(track, swing, 2.2, lambda camera: [])
    assert track.estimator is None
    watch(track, swing, 2, lambda camera: [swing.view(camera)])
    assert track.estimator.estimate.error == pytest.approx(swing.error, abs=0.002)
