import base64
import io
import json
from html.parser import HTMLParser

import av
import numpy as np
import pytest

from cranelab.results.recording import Recording
from cranelab.results.report import montage, video
from cranelab.results.report.page import report_html
from cranelab.runtime import run

NAME = "</script><img src=x onerror=alert(1)> {{ 7*7 }}"
LINKS = ("src", "href", "poster")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.data = [], "", None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        if self.cdata_elem is None:
            self.text += text
        elif self.tags[-1][1].get("id") == "data":
            self.data = json.loads(text)

    def frames(self):
        (source,) = (attributes["src"] for tag, attributes in self.tags if tag == "video")
        mp4 = base64.b64decode(source.removeprefix("data:video/mp4;base64,"))
        with av.open(io.BytesIO(mp4)) as container:
            assert container.streams.video[0].codec_context.name == "h264"
            return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


@pytest.fixture(scope="module")
def short(tmp_path_factory):
    overrides = [
        "perception={holes: ideal, ideal: {dropout: 0}}",
        "timeout_s=1",
        f"name={json.dumps(NAME)}",
        "faults=[{kind: camera_cover, camera: spreader-b, at_s: 0.6}]",
    ]
    return run("pick", overrides, out=tmp_path_factory.mktemp("short"), renderer="mesa")


@pytest.fixture(scope="module")
def page(short):
    return Page((short.folder / "report.html").read_text("utf-8"))


def test_it_gives_the_verdict_and_what_made_it(page, short):
    result = short.result
    assert page.text.index("Ideal sensor") < page.text.index("FAILED")
    wanted = [result.reason, "at least 0.25", "camera_cover on spreader-b", "timeout_s: 1.0"]
    wanted += [result.versions["pybullet"], "cranelab run pick --seed 1", "--renderer mesa"]
    assert [text for text in wanted if text not in page.text] == []
    assert "Time-lapse" not in page.text


def test_it_loads_nothing_from_elsewhere(page):
    links = [value for _, found in page.tags for key, value in found.items() if key in LINKS]
    assert links
    assert all(link.startswith("data:") for link in links)


def test_users_text_stays_text(page):
    assert NAME in page.text
    assert "img" not in [tag for tag, _ in page.tags]


def test_the_plots_cover_the_run(page):
    assert {"Sway", "Height"} <= {plot["title"] for plot in page.data["plots"]}
    assert all(
        len(line["points"][0]) == 51 for plot in page.data["plots"] for line in plot["lines"]
    )
    assert page.data["phases"][0]["from_s"] == 0
    assert page.data["phases"][-1]["to_s"] == 1


def test_the_video_shows_detections_and_a_covered_lens(page):
    frames = page.frames()
    assert (len(frames), frames[0].shape) == (11, (720, 1280, 3))
    seeing, covered = (frames[i][400:, 810:].astype(int) for i in (5, 10))
    for colour in (montage.TARGET, montage.OTHER_HOLE):
        assert (np.abs(seeing - colour).max(axis=2) < 70).sum() > 20
    assert (np.abs(covered - montage.TARGET).max(axis=2) < 70).sum() == 0
    assert covered.mean() < seeing.mean() / 2


def test_a_long_run_is_a_time_lapse_and_says_so(short, monkeypatch):
    monkeypatch.setattr(video, "MAX_FRAMES", 2)
    page = Page(report_html(short.result, Recording(short.folder / "run.mcap"), "mesa"))
    assert len(page.frames()) == 3  # the last tick has one too
    assert "Time-lapse: 5× speed" in page.text
    assert page.data["speedup"] == 5


def test_a_landing_shows_its_four_twistlocks(tmp_path, monkeypatch):
    monkeypatch.setattr(video, "MAX_FRAMES", 1)
    result, _ = run("pick", ["perception.holes=ideal"], out=tmp_path, renderer="mesa")
    page = Page((tmp_path / "report.html").read_text("utf-8"))
    (ring,) = (found for _, found in page.tags if found.get("class") == "tolerance")
    dots = [found for _, found in page.tags if found.get("class") == "twistlock"]
    worst = max(np.hypot(float(dot["cx"]), float(dot["cy"])) for dot in dots)
    assert len(dots) == 4
    assert 25 * worst / float(ring["r"]) == pytest.approx(result.metrics["corner_error_mm"])


def test_a_guarded_run_shows_its_zone_cameras_and_a_plan_with_the_worker_on_it(tmp_path):
    overrides = [
        "perception={holes: ideal, people: ideal}",
        "workers=[{path_m: [[0, 9]]}]",
        "timeout_s=1",
    ]
    _, folder = run("pick", overrides, out=tmp_path, renderer="mesa")
    page = Page((folder / "report.html").read_text("utf-8"))
    assert [span["name"] for span in page.data["phases"]][-1] == "guard"
    assert page.data["plots"][0]["lines"][0]["points"][1][0] == pytest.approx(3, abs=0.5)
    assert any("from above" in attributes.get("alt", "") for _, attributes in page.tags)
    row = page.frames()[-1][: montage.PLAN_PX[1]].astype(int)
    cameras, plan = row[:, : -montage.PLAN_PX[0]], row[:, -montage.PLAN_PX[0] :]
    assert cameras.std() > 15
    assert (np.abs(plan - (0, 114, 178)).max(axis=2) < 45).sum() > 8  # the worker's blue dot
