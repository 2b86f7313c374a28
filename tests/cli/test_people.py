"""`detect`, `eval` and `train` for people, with the shipped model."""

import json
import os
from fractions import Fraction
from itertools import islice
from pathlib import Path

import pytest
from typer.testing import CliRunner

from cranelab.cli.main import app
from cranelab.learning import videos
from cranelab.learning.datasets.rendered import make_dataset
from cranelab.results.mp4 import write_video

DATA = Path(os.environ.get("CRANELAB_DATA", Path(__file__).parents[3] / "shared")) / "data"


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def cranelab(line):
    return CliRunner().invoke(app, line.split())


def read(name):
    return json.loads(Path(name).read_text())


def test_detect_and_eval_agree_on_a_rendered_set():
    make_dataset(Path("set"), 3, subject="people", overrides=["weather.light=day"])
    assert "people in 3 pictures" in cranelab("detect people set").stdout
    assert cranelab("eval people set --threads 2").exit_code == 0
    figures = read("eval.json")
    assert (figures["subject"], figures["detector"]) == ("people", "hog")
    assert 0 < figures["found"] <= len(read("detections.json"))
    assert figures["conditions"]["day"]["images_found_share"] > 0
    assert 'id="paper-curve"' in Path("eval.html").read_text("utf-8")


@pytest.mark.skipif(not DATA.is_dir(), reason="CRANELAB_DATA does not name the real video")
def test_the_three_walkers_of_the_real_video_are_found_in_each_frame():
    with (
        videos.read_video(DATA / "pets2009-s2l1/video/vtest.avi") as video,
        write_video(Path("start.mp4"), Fraction(10)) as write,
    ):
        for frame in islice(video.frames, 3):
            write(frame.image)
    assert cranelab("detect people start.mp4").exit_code == 0
    assert [row["frame"] for row in read("detections.json")] == [0, 0, 0, 1, 1, 1, 2, 2, 2]


CAMERA = {
    "name": "a",
    "lens": {"width_px": 8, "height_px": 8, "focal_px": [9, 9], "centre_px": [4, 4]},
    "position_m": [0, 0, 7],
    "rotation": [[1, 0, 0], [0, 1, 0], [0, 0, 2]],
}


@pytest.mark.parametrize(
    ("line", "camera", "cause"),
    [
        ("detect people . --dehaze", None, "--dehaze: is for holes"),
        ("detect people . --detector yolo", None, "for holes, not for people"),
        ("detect holes . --detector hog", None, "for people, not for holes"),
        ("eval people a.json", "another tool's", "labels holes, not people"),
        ("eval people a.json", CAMERA, "images[0].camera: its lens, position or rotation"),
        ("eval people a.json", CAMERA | {"lens": {}}, "camera.lens.width_px: Field required"),
        ("train people --detector lbp", None, "not a detector of people"),
        ("train holes --detector hog", None, "not a detector of holes"),
        ("train people --steps 5", None, "--steps: is not an option of --detector hog"),
        ("train people --out a.onnx", None, "must end in .npz"),
        ("train people --data a.json --data b.json", None, "a.json: labels holes"),
        ("train holes --crops .", None, "--crops: is not an option of --detector yolo"),
        ("train holes --data a.json --data b.json", None, "one set of labels"),
        ("train holes --count 23", None, "24 images or more"),
    ],
)
def test_bad_input_gives_status_2_and_leaves_nothing_behind(line, camera, cause):
    labels = {
        "images": [{"id": 1, "file_name": "a.png", "camera": camera}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": [1, 1, 4, 4]}],
        "categories": [{"id": 1, "name": "lock_hole"}],
    }
    Path("a.json").write_text(json.dumps(labels))
    done = cranelab(line)
    assert (done.exit_code, cause in done.stderr) == (2, True), done.stderr
    assert list(Path().iterdir()) == [Path("a.json")]
