import cv2
import numpy as np
import onnx
import pytest

from cranelab.core.errors import InputError
from cranelab.core.signals import Box
from cranelab.perception.holes.measurer import region_around
from cranelab.perception.holes.plane_projection import PlaneProjection
from cranelab.perception.holes.yolo_heads import suppress
from cranelab.perception.registry import DETECTORS, load_detector
from cranelab.scenarios import load_scenario
from cranelab.scenarios.nominal_crane import spreader_cameras
from cranelab.sim.realise.yard import true_scene
from tests.sim.yards import hovering, picture, scenario


def view(height_m, *overrides):
    case = scenario(*overrides, seed=31)
    plane, corner_m = (
        PlaneProjection(spreader_cameras(case)[0], height_m, (0, 0)),
        np.array([(2.259 / 2, 11.985 / 2)]),
    )
    length_px = plane.aperture_lengths_px(corner_m)[0]
    return picture(case, hovering(true_scene(case), height_m)), Box.around(
        plane.to_pixels(corner_m)[0], length_px / 2, length_px
    )


def is_found(box, detections):
    return any(
        found.box == pytest.approx(box, abs=1 + 0.12 * box.height_px) for found in detections
    )


@pytest.mark.parametrize(
    ("height_m", "condition"),
    [
        (0.3, "weather.light=day"),
        (3, "weather.light=night"),
        (2, "weather.visibility_m=10"),
        (1, "weather.rain_mmph=25"),
    ],
)
def test_it_finds_the_hole_in_the_whole_frame_and_alone_in_its_region(height_m, condition):
    image, box = view(height_m, condition)
    detector = load_detector("yolo")
    assert is_found(box, detector.detect(image, None))
    in_region = detector.detect(image, region_around(box, 1.0))
    assert is_found(box, in_region)
    assert len(in_region) == 1


def test_a_large_photograph_gets_boxes_in_its_own_pixels():
    image, box = view(2)
    found = load_detector("yolo").detect(cv2.resize(image, None, fx=5, fy=5), None)
    assert is_found(Box(*np.multiply(box, 5)), found)


@pytest.mark.parametrize("size_px", [(1, 1), (3, 5000), (33, 65)])
def test_an_image_of_any_shape_is_searched(size_px):
    assert load_detector("yolo").detect(np.zeros((*size_px, 3), np.uint8), None) == []


def test_suppression_merges_boxes_on_one_hole_and_keeps_the_next():
    boxes = np.array([(10, 10, 10, 20), (12, 10, 10, 20), (40, 10, 10, 20)], float)
    first, second = suppress(boxes, np.array((0.9, 0.3, 0.5)))
    assert (*first.box, first.score) == pytest.approx((10.5, 10, 10, 20, 0.9))
    assert second.box == pytest.approx(boxes[2])


def without_metadata(path):
    model = onnx.load(DETECTORS["yolo"].shipped_model)
    del model.metadata_props[:]
    onnx.save(model, path)


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.write_text("hello"), "not a model"),
        (
            lambda path: path.write_bytes(DETECTORS["yolo"].shipped_model.read_bytes()[:9000]),
            "not a model",
        ),
        (without_metadata, "missing metadata"),
    ],
)
def test_a_broken_model_is_refused_by_name_and_cause(tmp_path, write, cause):
    write(tmp_path / "mine.onnx")
    with pytest.raises(InputError, match=rf"mine\.onnx: .*{cause}"):
        load_detector(tmp_path / "mine.onnx")


def test_a_scenario_uses_yolo_unless_its_model_is_of_the_other_kind():
    assert load_scenario("pick").perception.holes == "yolo"
    assert load_scenario("pick", ["perception.model=mine.npz"]).perception.holes == "lbp"
    with pytest.raises(InputError, match=r"is a \.npz file"):
        load_scenario("pick", ["perception={holes: lbp, model: mine.onnx}"])


@pytest.mark.parametrize("corner_px", [(1900, 1500), None], ids=["inside a tile", "on a seam"])
def test_a_small_hole_in_a_4k_frame_is_found_once(corner_px):
    image, box = view(3)
    left, top = corner_px or (1280 - round(box.centre_px[0]), 1280 - round(box.centre_px[1]))
    frame = np.pad(image, ((top, 2160 - 480 - top), (left, 3840 - 640 - left), (0, 0)), "mean")
    moved = Box(box.x_px + left, box.y_px + top, *box[2:])
    assert sum(is_found(moved, [one]) for one in load_detector("yolo").detect(frame, None)) == 1
