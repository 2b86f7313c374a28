import pytest

from cranelab.results.recording import Recording
from cranelab.results.report.views import with_views
from cranelab.runtime import run


@pytest.fixture(scope="module")
def views_at(tmp_path_factory):
    faults = (
        "faults=[{kind: camera_freeze, camera: spreader-a, at_s: 1, for_s: 1},"
        " {kind: camera_cover, camera: spreader-b, at_s: 1, for_s: 1}]"
    )
    result, folder = run(
        "pick",
        ["perception={holes: ideal, ideal: {dropout: 0}}", "timeout_s=2.5", faults],
        out=tmp_path_factory.mktemp("views"),
        report=False,
    )
    ticks = with_views(result, Recording(folder / "run.mcap"))
    return {round(tick.now_s, 2): views for tick, _, views in ticks}


def test_a_view_is_from_when_the_frame_was_taken(views_at):
    assert views_at[0] == {}
    view = views_at[0.8]["spreader-a"]
    assert view.truth.time_s == view.observation.captured_s < 0.75
    assert view.target_box_px in [hole.box_px for hole in view.observation.holes]


def test_a_frozen_camera_keeps_its_last_picture_until_it_recovers(views_at):
    frozen = views_at[1.9]["spreader-a"]
    assert 0.9 < frozen.truth.time_s < 1 < frozen.observation.captured_s
    assert frozen.target_box_px is None
    assert views_at[2.4]["spreader-a"].truth.time_s > 2


def test_only_the_covered_camera_is_covered_and_only_meanwhile(views_at):
    assert [views_at[t]["spreader-b"].covered for t in (0.8, 1.5, 2.4)] == [False, True, False]
    assert not views_at[1.5]["spreader-a"].covered
