"""Both commands, with a detector that finds bright squares and scores them by brightness."""

import json
import subprocess
import sys
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from cranelab.cli.main import app
from cranelab.core.signals import Box, Detection
from cranelab.learning import detection, evaluation, videos
from cranelab.learning.eval_page.mistakes import worst_false_hits, worst_misses
from cranelab.learning.images import read_image
from cranelab.results.mp4 import write_video

TAG = "</script><img src=x>"


def load_squares(name, task, *, min_score, threads, dehaze):
    def detect(image, region):
        _, _, stats, _ = cv2.connectedComponentsWithStats((image[..., 0] > 40).astype(np.uint8))
        found = [
            Detection(box=Box(x, y, w, h), score=int(image[y + h // 2, x + w // 2, 0]) / 250)
            for x, y, w, h, _ in stats[1:].tolist()
        ]
        return [each for each in found if each.score >= (0.5 if min_score is None else min_score)]

    return SimpleNamespace(detect=detect, threshold=0.5, model_sha256="ab" * 32)


@pytest.fixture(autouse=True)
def _in_a_scratch_folder_with_the_squares_detector(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(detection, "load_detector", load_squares)
    monkeypatch.setattr(evaluation, "load_detector", load_squares)


def cranelab(line):
    return CliRunner().invoke(app, line.split())


def square(level=250, x_px=16):
    image = np.zeros((63, 95, 3), np.uint8)
    image[32:48, x_px : x_px + 16] = level
    return image


def save(name, *args):
    Image.fromarray(square(*args)).save(name)


def read(name):
    return json.loads(Path(name).read_text())


def film(name, frames):
    with write_video(Path(name), Fraction(10)) as write:
        for frame in range(frames):
            write(square(x_px=8 * (frame % 8)))


def test_a_broken_image_is_named_and_the_batch_goes_on():
    Path("a.png").write_text("not a picture")
    save("孔.PNG")
    done = cranelab("detect holes . --out new/found.json")
    assert done.exit_code == 2
    assert "a.png: not a JPEG" in done.stderr
    assert read("new/found.json") == [
        {"file": "孔.PNG", "frame": 0, "bbox": [16, 32, 16, 16], "score": 1}
    ]
    red, green, _ = read_image("new/found.annotated/孔.PNG.jpg")[40, 15].tolist()
    assert green > red + 50


@pytest.mark.parametrize(
    ("option", "count"), [("", 0), ("--min-score all", 1), ("--min-score .3", 1)]
)
def test_min_score_keeps_weak_detections(option, count):
    save("a.png", 100)
    assert cranelab(f"detect holes a.png {option}").exit_code == 0
    assert len(read("detections.json")) == count


def test_a_second_run_overwrites_nothing_and_skips_the_first_ones_pictures():
    save("a.png")
    assert [cranelab("detect holes .").exit_code for _ in range(2)] == [0, 0]
    assert read("detections-2.json") == read("detections.json")
    Path("detections.json").unlink()
    assert "already exists" in cranelab("detect holes . --out detections.json").stderr
    assert Path("detections.annotated/a.png.jpg").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("detect holes gone.png", "no such image"),
        ("detect holes .", "holds no images"),
        ("detect holes a.mp4", "cannot be read as a video"),
        ("detect holes a.mp4 --min-score high", "a number, or all"),
        ("detect holes a.mp4 --min-score nan", "a number, or all"),
        ("detect holes a.mp4 --out a.txt", ".json file"),
        ("detect holes a.mp4 --out a.mp4/b.json", "cannot be written"),
        ("eval holes .", "holds no labels"),
        ("eval holes . --iou 50", "at most 1"),
    ],
)
def test_bad_input_gives_status_2_and_leaves_nothing_behind(line, message):
    Path("a.mp4").write_text("not a video")
    done = cranelab(line)
    assert done.exit_code == 2
    assert message in done.stderr
    assert list(Path().iterdir()) == [Path("a.mp4")]


def test_a_video_is_searched_and_drawn_frame_by_frame():
    film("cam:1.MP4", 5)
    assert cranelab("detect holes cam:1.MP4").exit_code == 0
    rows = read("detections.json")
    assert [(row["frame"], row["bbox"][0]) for row in rows] == [(n, 8 * n) for n in range(5)]
    with videos.read_video(Path("detections.annotated.mp4")) as video:
        assert (len(list(video.frames)), video.rate_hz) == (5, 10)


def test_a_damaged_video_keeps_the_frames_before_the_damage():
    film("a.mp4", 30)
    with av.open("a.mp4") as container:
        start = [packet.pos for packet in container.demux()][20]
    with open("a.mp4", "r+b") as file:
        file.seek(start)
        file.write(b"\xff" * 8)
    done = cranelab("detect holes a.mp4")
    assert done.exit_code == 2
    assert "a.mp4: damaged at frame" in done.stderr
    assert 10 < len(read("detections.json")) <= 20


def test_a_recorders_raw_stream_is_a_video_under_any_name():
    with av.open("gate.001", "w", format="h264") as file:
        stream = file.add_stream("libx264", width=64, height=64)
        for _ in range(3):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(square())))
        file.mux(stream.encode())
    assert cranelab("detect holes gate.001").exit_code == 0
    assert [row["frame"] for row in read("detections.json")] == [0, 1, 2]


def test_pages_and_videos_that_are_not_searched_are_named():
    page = Image.fromarray(square())
    page.save("a.tif", save_all=True, append_images=[page, page])
    film("b.mp4", 1)
    done = cranelab("detect holes .")
    assert "a.tif: it holds 3 pictures" in done.stderr
    assert "named by its own file: b.mp4" in done.stdout


def test_a_phones_video_is_turned_upright():
    film("a.mp4", 1)
    raw = Path("a.mp4").read_bytes()
    matrix = raw.index(b"tkhd") + 44
    clockwise = np.array([0, 1 << 16, 0, -1 << 16, 0], ">i4").tobytes()
    Path("a.mp4").write_bytes(raw[:matrix] + clockwise + raw[matrix + 20 :])
    cranelab("detect holes a.mp4")
    assert read("detections.json")[0]["bbox"] == [16, 0, 16, 16]


def test_a_playlist_is_not_followed_to_other_files():
    film("other.mp4", 1)
    Path("a.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    assert "cannot be read as a video" in cranelab("detect holes a.mp4").stderr


@pytest.fixture
def _labelled():
    """A hit, a hole that scores too low, and a box 8 px off (IoU 1/3)."""
    cases = [((250, 16), ["day"]), ((100, 16), ["fog", TAG]), ((200, 24), ["fog"])]
    for index, (drawn, _) in enumerate(cases):
        save(f"{index}.png", *drawn)
    labels = {
        "images": [
            {"id": index, "file_name": f"{index}.png", "conditions": conditions}
            for index, (_, conditions) in enumerate(cases)
        ],
        "annotations": [
            {"image_id": index, "category_id": 1, "bbox": [16, 32, 16, 16]} for index in range(3)
        ],
        "categories": [{"id": 1, "name": "lock_hole"}],
    }
    Path("annotations.json").write_text(json.dumps(labels))


@pytest.mark.usefixtures("_labelled")
def test_eval_writes_figures_overall_and_by_condition():
    assert cranelab("eval holes .").exit_code == 0
    figures = read("eval.json")
    assert (figures["format"], figures["model_sha256"]) == (1, "ab" * 32)
    assert (figures["precision"], figures["recall"]) == (1 / 2, 1 / 3)
    # Precision is 1 at 34 of COCO's 101 recalls, and 2/3 at 33 more.
    assert figures["ap50"] == pytest.approx((34 + 33 * 2 / 3) / 101)
    fog = figures["conditions"]["fog"]
    assert (fog["images"], fog["missed"], fog["false_hits"], fog["mean_iou"]) == (2, 2, 1, None)
    page = Path("eval.html").read_text("utf-8")
    assert TAG not in page
    assert page.count("<figure>") == 3


@pytest.mark.usefixtures("_labelled")
def test_ap50_stays_at_one_half_whatever_iou_is_asked_for():
    loose, usual = (evaluation.evaluate_holes(".", iou=iou).overall for iou in (0.3, 0.5))
    assert (loose.scores.ap, loose.scores.found, loose.scores.centre_error_px) == (1, 2, 4)
    assert loose.ap50 == usual.ap50 < 1


@pytest.mark.usefixtures("_labelled")
def test_the_hole_that_was_never_seen_is_the_worst_miss():
    done = evaluation.evaluate_holes(".")
    assert [miss.score for miss in worst_misses(done)] == [None, 0.4]
    assert [hit.trial.image.path.name for hit in worst_false_hits(done)] == ["2.png"]


@pytest.mark.usefixtures("_labelled")
def test_eval_leaves_out_unreadable_images_and_says_so():
    Path("1.png").write_text("broken")
    Path("2.png").unlink()
    done = cranelab("eval holes .")
    assert done.exit_code == 2
    assert all(name in done.stderr for name in ("1.png", "2.png"))
    assert (read("eval.json")["images"], len(read("eval.json")["problems"])) == (1, 2)


def test_the_command_line_loads_without_the_heavy_libraries():
    code = "import sys, cranelab.cli.main; print({'cv2', 'av', 'numba', 'PIL'} & set(sys.modules))"
    root = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True) == "set()\n"


@pytest.mark.usefixtures("_labelled")
@pytest.mark.parametrize("run", [detection.detect_holes, evaluation.evaluate_holes])
def test_the_thread_count_holds_for_opencv_during_the_run_only(run):
    before, during = cv2.getNumThreads(), set()
    run(".", threads=before + 1, on_progress=lambda *_: during.add(cv2.getNumThreads()))
    assert (during, cv2.getNumThreads()) == ({before + 1}, before)


def test_an_image_named_through_a_parent_folder_is_read_and_never_written_beside():
    Path("set").mkdir()
    save("up.png")
    labels = {
        "images": [{"id": 0, "file_name": "../up.png"}, {"id": 1, "file_name": f"../{TAG}.png"}],
        "annotations": [{"image_id": 0, "category_id": 1, "bbox": [60, 5, 16, 16]}],
        "categories": [{"id": 1, "name": f"../{TAG}"}],
    }
    Path("set/labels.json").write_text(json.dumps(labels))
    before = set(Path().rglob("*"))
    assert "1 file could not be read" in cranelab("eval holes set --out out/eval.json").stderr
    written = {str(path) for path in set(Path().rglob("*")) - before}
    assert written == {"out", "out/eval.json", "out/eval.html"}
    assert "<img src=x" not in Path("out/eval.html").read_text("utf-8")
