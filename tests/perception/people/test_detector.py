"""The shipped model, on a rendered yard whose truth the simulator gives."""

import json
import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cranelab.core.camera import Lens, ZoneCamera, looking_at
from cranelab.core.signals import Box, Region
from cranelab.learning.datasets.rendered import make_dataset
from cranelab.learning.evaluation import figures_of, match_image
from cranelab.learning.images import read_image
from cranelab.learning.labels import load_labels
from cranelab.learning.people.pictures import ground_in_view_m
from cranelab.perception.people.bands import bands_of, in_sight, view_of
from cranelab.perception.people.detector import load_people_detector
from cranelab.perception.people.ground import GroundScan
from cranelab.perception.people.motion import Background
from cranelab.perception.people.pyramid import Octaves, levels, whole_frame

DETECTOR = load_people_detector(threads=1)
quick = settings(max_examples=25, deadline=None, derandomize=True)


def camera_at(height_m, bearing_deg=200):
    eye_m, bearing_rad = np.array((3.0, -2.0, height_m)), math.radians(bearing_deg)
    aim_m = np.array((3 + 22 * math.cos(bearing_rad), -2 + 22 * math.sin(bearing_rad), 0))
    rotation = tuple(map(tuple, looking_at(aim_m, eye_m).tolist()))
    lens = Lens.centred(1280, 720, 70, (-0.12, 0))
    return ZoneCamera(name="a", lens=lens, position_m=tuple(eye_m), rotation=rotation)


@pytest.fixture(scope="module")
def yard(tmp_path_factory):
    """Each image, with the annotations of its whole, upright workers on the ground."""
    clear = ["weather.light=day", "weather.visibility_m=10000", "traffic.dust=0"]
    labels = make_dataset(tmp_path_factory.mktemp("yard"), 6, subject="people", overrides=clear)
    plain = [
        label
        for label in json.loads(labels.read_text())["annotations"]
        if not label["iscrowd"] and label["visible_share"] == 1
        if label["posture"] != "crouching" and label["feet_m"][2] < 0.1
    ]
    assert len(plain) >= 4
    return [
        (image, [label for label in plain if label["image_id"] == number])
        for number, image in enumerate(load_labels(labels, subject="people"), 1)
    ]


@pytest.fixture(scope="module")
def worker(yard):
    """The largest of them: its frame, camera, box and feet."""
    pairs = [(image, label) for image, labels in yard for label in labels]
    image, label = max(pairs, key=lambda pair: pair[1]["bbox"][3])
    return read_image(image.path), image.camera, Box(*label["bbox"]), label["feet_m"]


def test_rendered_workers_are_found_with_tight_boxes(yard):
    trials = [
        match_image("people", it, DETECTOR.detect(read_image(it.path), None)) for it, _ in yard
    ]
    scores = figures_of("people", trials, DETECTOR.threshold).scores
    assert scores.found >= sum(len(plain) for _, plain in yard)
    assert scores.false_hits <= 1
    assert scores.mean_iou > 0.75


@pytest.mark.parametrize("height_px", [50, 130, 600])
def test_one_set_of_defaults_finds_a_worker_of_any_size_who_fills_the_frame(worker, height_px):
    frame, _, box, _ = worker
    zoom, size_px = height_px / box.height_px, (round(0.6 * height_px), round(1.04 * height_px))
    shift_px = (np.array(size_px) - 1) / 2 - zoom * np.array(box.centre_px)
    smooth = cv2.GaussianBlur(frame, (0, 0), 0.35 / zoom)
    image = cv2.warpAffine(smooth, np.column_stack((zoom * np.eye(2), shift_px)), size_px)
    found = DETECTOR.detect(image, None)[0].box
    assert found.height_px == pytest.approx(height_px, rel=0.12)
    assert found.x_px + found.width_px / 2 == pytest.approx(size_px[0] / 2, abs=0.08 * height_px)


def test_only_the_region_is_searched_and_only_for_its_sizes(worker):
    frame, _, box, _ = worker
    near = Box.around(box.centre_px, box.height_px, 1.3 * box.height_px)
    lengths_px = (0.9 * box.height_px, 1.1 * box.height_px)
    found = DETECTOR.detect(frame, Region(box=near, length_px=lengths_px))
    assert math.dist(found[0].box.centre_px, box.centre_px) < 0.08 * box.height_px
    assert not DETECTOR.detect(frame, Region(box=near, length_px=(2 * box.height_px, 900)))
    assert not DETECTOR.detect(frame, Region(box=near._replace(x_px=-900), length_px=lengths_px))


def test_the_number_of_threads_changes_nothing(worker):
    weak = replace(DETECTOR, min_score=-math.inf)
    alone = weak.detect(worker[0], None)
    assert len(alone) > 1
    assert replace(weak, threads=3).detect(worker[0], None) == alone


@quick
@given(height=st.integers(1, 150), width=st.integers(1, 150), grey=st.booleans())
def test_noise_of_any_shape_gives_only_boxes_inside_it(height, width, grey):
    noise = np.random.default_rng(height).integers(0, 256, (height, width, 3), np.uint8)
    lenient = replace(DETECTOR, model=replace(DETECTOR.model, threshold=-9, svm_floor=-9))
    for found in lenient.detect(noise[..., 0] if grey else noise, None):
        x_px, y_px, width_px, height_px = found.box
        assert 0 <= x_px < x_px + width_px <= width + 1e-9
        assert 0 <= y_px < y_px + height_px <= height + 1e-9


@quick
@given(height_px=st.floats(48, 1100), across=st.floats(0, 1), down=st.floats(0, 1))
def test_every_person_in_a_frame_has_a_window_within_half_a_step(height_px, across, down):
    image = np.empty((1200, 500, 3), np.uint8)  # so tall that its first levels are cut in strips
    half_px = np.array((0.2, 0.5)) * height_px
    middle_px = half_px + (across, down) * ((500, 1200) - 2 * half_px)
    offsets_px = [
        np.abs(level.middles_px(*level.wanted.nonzero()) - middle_px).max(axis=1).min()
        / level.shrink
        for level in levels(image, whole_frame(image))
        if abs(math.log(96 * level.shrink / height_px)) <= math.log(1.1) / 2 + 1e-9
    ]
    assert min(offsets_px) <= 4.001


@pytest.mark.parametrize("shrink", [0.5, 1.3, 5.0])
def test_a_cut_lies_where_it_is_said_to(shrink):
    y_px, x_px = np.mgrid[:250, :250]
    ramps = np.dstack((x_px, y_px, y_px)).astype(np.uint8)
    cut = Octaves(ramps).cut((20.0, 40.0), shrink * np.eye(2), (16, 16))
    # Pixel n holds n, and its middle is at n + 0.5. Each halving rounds a half up.
    expected = np.array((20, 40)) + 8 * shrink - 0.5 + (1 if shrink > 4 else 0)
    assert cut[..., :2].mean(axis=(0, 1)) == pytest.approx(expected, abs=0.1)


@quick
@given(bearing_deg=st.floats(-180, 180), x_px=st.floats(80, 1200), y_px=st.floats(330, 700))
def test_a_vertical_is_upright_in_the_view_and_a_box_comes_back(bearing_deg, x_px, y_px):
    camera = camera_at(7, bearing_deg)
    view, [ray] = view_of(camera, ground_in_view_m(camera)), camera.rays(np.array([[x_px, y_px]]))
    ends_m = camera.position_m + ray * 7 / -ray[2] + np.array([(0, 0, 1.8), (0, 0, 0)])
    frame = np.zeros((720, 1280, 3), np.uint8)
    for channel, end_px in enumerate(camera.to_pixels(ends_m).round().astype(int)):
        cv2.circle(frame, end_px.tolist(), 4, np.eye(3)[channel] * 255, -1)
    head, feet = (np.argwhere(view.redraw(frame)[..., it] > 128).mean(axis=0) for it in (0, 1))
    assert head[1] == pytest.approx(feet[1], abs=1.6)
    box = Box(head[1] - 19.5, head[0] + 0.5, 40, feet[0] - head[0])
    assert view.to_frame(box).centre_px == pytest.approx(
        camera.to_pixels(ends_m).mean(axis=0), abs=1.2
    )
    assert view.from_frame(view.to_frame(box)) == pytest.approx(box, abs=0.2)


@pytest.mark.parametrize(("range_m", "floor_m"), [(10, 0), (20, 0), (33, 0), (20, 5.2)])
@pytest.mark.parametrize("tall_m", [1.55, 1.75, 1.95])
def test_a_place_has_few_windows_and_one_fits_whoever_stands_there(range_m, floor_m, tall_m):
    camera = camera_at(7, 0)
    places_m = in_sight(camera, np.array([(3.0 + range_m, -2.0, floor_m)]))
    view = view_of(camera, places_m)
    head, feet = view.pixels(places_m + np.array([(0, 0, tall_m), (0, 0, 0)]) - camera.position_m)
    height_px, wanted = feet[1] - head[1], [band.level for band in bands_of(view, places_m)]
    assert sum(level.wanted.sum() for level in wanted) <= 12
    assert any(
        abs(math.log(96 * level.shrink / height_px)) < 0.17
        and (abs(level.middles_px(*level.wanted.nonzero()) - (head + feet) / 2) < 0.11 * height_px)
        .all(axis=1)
        .any()
        for level in wanted
    )


def test_the_ground_scan_puts_feet_where_the_simulator_did(yard):
    for image, plain in yard:
        scan = GroundScan(DETECTOR, image.camera, ground_in_view_m(image.camera), motion=False)
        people = scan.people(read_image(image.path))
        for label in plain:
            seen = min(people, key=lambda one: math.dist(one.position_m, label["feet_m"]))
            assert math.dist(seen.position_m, label["feet_m"]) < min(3.5 * seen.sigma_m, 0.9)
            assert seen.box_px[3] == pytest.approx(label["bbox"][3], rel=0.2)


def around_m(feet_m):
    return feet_m + np.mgrid[-1:1:9j, -1:1:9j, 0:1].reshape(3, -1).T


def test_a_worker_on_a_roof_is_placed_on_it(worker):
    frame, camera, _, feet_m = worker
    raised = replace(camera, position_m=tuple(np.add(camera.position_m, (0, 0, 2.6))))
    roof_m = np.add(feet_m, (0, 0, 2.6))
    [seen, *_] = GroundScan(DETECTOR, raised, around_m(roof_m)).people(frame)
    assert math.dist(seen.position_m, roof_m) < 0.5


def test_places_out_of_sight_give_no_one_and_a_frame_of_another_size_is_refused(worker):
    frame, camera, _, feet_m = worker
    behind_m = around_m(np.multiply(camera.position_m, (2, 2, 0)) - feet_m)
    assert GroundScan(DETECTOR, camera, behind_m).people(frame) == []
    assert GroundScan(DETECTOR, camera, np.zeros((0, 3))).people(frame) == []
    with pytest.raises(ValueError, match="640×360 px frame"):
        GroundScan(DETECTOR, camera, around_m(feet_m)).people(frame[::2, ::2])


def test_someone_who_was_always_there_is_found_but_counts_for_less_than_one_who_came(worker):
    frame, camera, _, feet_m = worker
    always, came = (GroundScan(DETECTOR, camera, around_m(feet_m)) for _ in range(2))
    came.people(cv2.medianBlur(frame, 151))
    margins = [scan.people(frame)[0].margin for scan in (always, came)]
    assert margins[0] > 0
    assert margins[1] - margins[0] == pytest.approx(0.3)


def test_a_person_carries_the_detectors_score_and_is_at_even_odds_on_its_threshold(worker):
    frame, camera, _, feet_m = worker
    [seen, *_] = GroundScan(DETECTOR, camera, around_m(feet_m), motion=False).people(frame)
    assert seen.margin == pytest.approx(seen.score - DETECTOR.threshold)
    assert DETECTOR.probability(DETECTOR.threshold) == 0.5 < seen.probability < 1


def test_the_background_learns_a_parked_truck_but_not_a_person_or_the_exposure():
    rng, background = np.random.default_rng(1), Background()
    empty, full = rng.integers(0, 256, (2, 60, 120, 3), np.uint8)
    pole, person, truck = (Box(x_px, 0, 40, 60) for x_px in (0, 40, 80))
    full[:, :40] = 0.4 * empty[:, :40] + 100
    background.stillness(empty, [])
    assert background.stillness(full, [pole, person, truck]) == [1, 0, 0]
    for _ in range(200):
        background.stillness(full, [person])
    assert background.stillness(full, [pole, person, truck]) == [1, 0, 1]
