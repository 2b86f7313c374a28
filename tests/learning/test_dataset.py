import json

import cv2
import numpy as np
import pytest
from pycocotools.coco import COCO

from cranelab.core.errors import InputError
from cranelab.learning.datasets.hole_scenes import random_conditions, tags
from cranelab.learning.datasets.rendered import make_dataset
from cranelab.learning.images import read_image

PLAIN = [
    "weather={light: day}",
    "cameras.spreader={size_px: [320, 240]}",
    "yard={container: 20ft, rows: 3, bays: 1, tier: 1, wear: 0}",
]


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    return make_dataset(tmp_path_factory.mktemp("set"), 30, seed=3, overrides=PLAIN)


def test_pycocotools_reads_it_and_each_box_is_on_a_dark_hole(labels):
    coco, darker = COCO(labels), []
    assert len(coco.imgs) == 30
    assert {"spreader", "oblique", "no hole"} < {
        tag for image in coco.imgs.values() for tag in image["conditions"]
    }
    for hole in coco.loadAnns(coco.getAnnIds(iscrowd=False)):
        grey = read_image(labels.parent / coco.imgs[hole["image_id"]]["file_name"]).mean(axis=2)
        x, y, width, height = np.round(hole["bbox"]).astype(int)
        around = grey[
            max(y - height // 4, 0) : y + 5 * height // 4,
            max(x - width // 2, 0) : x + 3 * width // 2,
        ]
        darker.append(grey[y : y + height, x : x + width].mean() < 0.9 * around.mean())
        if hole["visible_share"] == 1:
            assert hole["centre_px"] == pytest.approx(
                (x + width / 2, y + height / 2), abs=1 + 0.06 * height
            )
    assert len(darker) > 20
    assert np.mean(darker) > 0.9  # the sun can light a hole's floor


def test_a_stopped_set_resumes_to_the_same_files(labels, tmp_path):
    def stop(done):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        make_dataset(tmp_path, 30, seed=3, overrides=PLAIN, progress=stop)
    with pytest.raises(InputError, match="in use"):
        make_dataset(tmp_path, 30, seed=4, overrides=PLAIN)
    done = []
    resumed = make_dataset(tmp_path, 30, seed=3, overrides=PLAIN, progress=done.append)
    assert done == [24, 30]
    assert json.loads(resumed.read_text()) == json.loads(labels.read_text())
    name = "images/000029.jpg"
    assert (tmp_path / name).read_bytes() == (labels.parent / name).read_bytes()


def test_a_finished_set_is_not_overwritten_and_a_bad_key_writes_nothing(labels, tmp_path):
    with pytest.raises(InputError, match="in use"):
        make_dataset(labels.parent, 30, seed=3, overrides=PLAIN)
    with pytest.raises(InputError, match="did you mean 'rain_mmph'"):
        make_dataset(tmp_path / "new", 1, overrides=["weather.rain=3"])
    assert not (tmp_path / "new").exists()


def test_every_condition_is_drawn_and_no_two_seeds_or_purposes_share_a_scene():
    drawn = [
        random_conditions(seed, f"{purpose} {scene}")
        for seed in (1, 2)
        for purpose in ("data set", "training")
        for scene in range(12)
    ]
    assert len({scenario.seed for scenario in drawn}) == len(drawn)
    wanted = "day dusk night fog rain water debris drops dirt glare blur compressed"
    assert {tag for scenario in drawn for tag in tags(scenario)} == set(wanted.split())


def test_pinning_a_key_or_changing_the_purpose_gives_other_scenes(labels, tmp_path):
    def first_scene(path):
        return json.loads(path.read_text())["images"][0]["scene"]

    night = make_dataset(tmp_path / "a", 1, seed=3, overrides=[*PLAIN, "weather.light=night"])
    training = make_dataset(tmp_path / "b", 1, seed=3, overrides=PLAIN, purpose="training")
    assert len({first_scene(path) for path in (labels, night, training)}) == 3
    with pytest.raises(InputError, match="takes keys of yard"):
        make_dataset(tmp_path / "c", 1, overrides=["crane.rope_length_m=5"])


def test_a_persons_box_is_where_their_feet_and_the_camera_put_it(tmp_path):
    pinned = ["weather={light: day}", "traffic={}", "cameras.zone={size_px: [960, 540]}"]
    coco = COCO(make_dataset(tmp_path, 8, subject="people", seed=3, overrides=pinned))
    upright = [
        one for one in coco.anns.values() if not one["iscrowd"] and one["posture"] != "crouching"
    ]
    assert len(upright) > 8
    for person in (one for one in upright if one["visible_share"] == 1):
        camera = coco.imgs[person["image_id"]]["camera"]
        (fx, fy), (cx, cy) = camera["lens"]["focal_px"], camera["lens"]["centre_px"]
        body_m = np.add(person["feet_m"], [(0, 0, 0), (0, 0, 1.75)]) - camera["position_m"]
        feet_px, head_px = cv2.projectPoints(
            body_m @ np.array(camera["rotation"]),
            np.zeros(3),
            np.zeros(3),
            np.array([(fx, 0, cx), (0, fy, cy), (0, 0, 1)]),
            np.array(camera["lens"]["distortion"]),
        )[0][:, 0]
        x, y, width, height = person["bbox"]
        assert x < (feet_px[0] + head_px[0]) / 2 < x + width
        # Statures vary by 12%, and a foot in mid-stride is nearer the camera.
        assert (y, y + height) == pytest.approx((head_px[1], feet_px[1]), abs=0.2 * height)
