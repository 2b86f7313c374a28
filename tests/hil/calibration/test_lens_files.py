import os
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from cranelab.core.camera import Lens
from cranelab.core.errors import InputError
from cranelab.hil.calibration.lens_files import as_opencv_yaml, read_lens

FILES = Path(os.environ.get("CRANELAB_DATA", "/nowhere")) / "data" / "calibration" / "files"
real_files = pytest.mark.skipif(not FILES.is_dir(), reason="CRANELAB_DATA does not name the files")

LENS = Lens(
    width_px=640,
    height_px=480,
    focal_px=(500.5, 501.25),
    centre_px=(322.0, 236.5),
    distortion=(-0.25, 0.0625, 0.001, -5e-05, 0.0),
)
ROS = """\
image_width: 640
image_height: 480
camera_matrix: {rows: 3, cols: 3, data: [500.5, 0, 322, 0, 501.25, 236.5, 0, 0, 1]}
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [-0.25, 0.0625, 0.001, -5e-05, 0]}
"""
TOPIC = """\
height: 480
width: 640
distortion_model: "rational_polynomial"
D: [-0.25, 0.0625, 0.001, -5e-05, 0, 0, 0, 0]
K: [500.5, 0, 322, 0, 501.25, 236.5, 0, 0, 1]
---
"""
KALIBR = """\
cam0:
  camera_model: pinhole
  distortion_model: radtan
  distortion_coeffs: [-0.25, 0.0625, 0.001, -5.0e-05]
  intrinsics: [500.5, 501.25, 322, 236.5]
  resolution: [640, 480]
"""


def read(tmp_path, text, **options):
    (tmp_path / "lens.yaml").write_bytes(text.encode())
    return read_lens(tmp_path / "lens.yaml", **options)


@pytest.mark.parametrize("shape", [(1, 5), (5, 1)])
@pytest.mark.parametrize("suffix", ["yaml", "xml", "json"])
def test_what_opencv_writes_is_read_under_any_name(tmp_path, suffix, shape):
    storage = cv2.FileStorage(str(tmp_path / f"a.{suffix}"), cv2.FILE_STORAGE_WRITE)
    storage.write("image_Width", 640)
    storage.write("image_Height", 480)
    storage.writeComment("flags: +fix_aspectRatio")
    storage.write("Camera_Matrix", LENS.matrix)
    storage.write("Distortion_Coefficients", np.reshape(LENS.distortion, shape))
    storage.release()
    assert read(tmp_path, (tmp_path / f"a.{suffix}").read_text()) == LENS


@pytest.mark.parametrize(
    "text",
    [ROS, TOPIC, KALIBR, "\ufeff" + as_opencv_yaml(LENS, 0.2).replace("\n", "\r\n")],
    ids=["ros", "ros topic", "kalibr", "opencv 4 saved on windows"],
)
def test_every_format_gives_the_same_lens(tmp_path, text):
    assert read(tmp_path, text) == LENS


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_colon_needs_no_space_after_it_as_in_opencv(tmp_path, end):
    text = as_opencv_yaml(LENS, 0.2).replace(": ", ":") + "board:{ x:9, y:6 }\n"
    assert read(tmp_path, text.replace("\n", end)) == LENS
    storage = cv2.FileStorage(str(tmp_path / "lens.yaml"), cv2.FILE_STORAGE_READ)
    assert np.array_equal(storage.getNode("camera_matrix").mat(), LENS.matrix)


@pytest.mark.parametrize("model", ["radial-tangential", "Plumb Bob", "brown_conrady"])
def test_the_polynomial_has_several_names(tmp_path, model):
    assert read(tmp_path, KALIBR.replace("radtan", model)) == LENS


@pytest.mark.parametrize("model", ["none", "plumb_bob"])
def test_a_lens_may_have_no_distortion(tmp_path, model):
    text = KALIBR.replace("radtan", model).replace("-0.25, 0.0625, 0.001, -5.0e-05", "")
    assert read(tmp_path, text) == replace(LENS, distortion=(0, 0, 0, 0, 0))


WINDOW = (
    "binning_x: {}\nbinning_y: {}\nroi: {{x_offset: {}, y_offset: {}, width: {}, height: {}}}\n"
)


@pytest.mark.parametrize(
    ("window", "shape"),
    [
        ((0, 0, 0, 0, 0, 0), (480, 640)),
        ((2, 2, 0, 0, 0, 0), (240, 320)),
        ((1, 1, 340, 100, 300, 200), (200, 300)),
        ((4, 2, 100, 60, 400, 300), (150, 100)),
    ],
)
def test_a_ros_window_sees_a_spot_where_cropping_and_binning_put_it(tmp_path, window, shape):
    lens = read(tmp_path, ROS + WINDOW.format(*window))
    across, down, left_px, top_px = max(window[0], 1), max(window[1], 1), *window[2:4]
    sensor = np.zeros((480, 640))
    sensor[200:208, 400:408] = 1
    cropped = sensor[top_px:, left_px:][: down * shape[0], : across * shape[1]]
    rows, columns = np.nonzero(cropped.reshape(shape[0], down, shape[1], across).sum(axis=(1, 3)))
    assert (lens.height_px, lens.width_px) == shape
    seen_px = lens.project(LENS.rays(np.array([(403.5, 203.5)])))[0]
    assert seen_px == pytest.approx((columns.mean(), rows.mean()), abs=1e-3)


def test_opencvs_roi_of_undistorted_pictures_is_no_window(tmp_path):
    assert read(tmp_path, ROS + "roi: [12, 20, 600, 440]\n") == LENS


def test_opencv_reads_what_is_written(tmp_path):
    (tmp_path / "lens.yaml").write_text(as_opencv_yaml(LENS, 0.2))
    storage = cv2.FileStorage(str(tmp_path / "lens.yaml"), cv2.FILE_STORAGE_READ)
    assert np.array_equal(storage.getNode("camera_matrix").mat(), LENS.matrix)
    assert tuple(storage.getNode("distortion_coefficients").mat().ravel()) == LENS.distortion


BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(50))
REFUSED = {
    "equidistant": KALIBR.replace("radtan", "equidistant"),
    "fisheye": ROS + "fisheye_model: 1\n",
    "may be OpenCV's fisheye": KALIBR.replace("  distortion_model: radtan\n", ""),
    "rational": TOPIC.replace("0, 0, 0, 0]", "0, 0.1, 0, 0]"),
    "2.50 px.*unfit": ROS + "avg_reprojection_error: 2.5\n",
    "transposed": ROS.replace("0, 322, 0, 501.25, 236.5, 0, 0,", "0, 0, 0, 501.25, 0, 322, 236.5,"),
    "skew": ROS.replace("500.5, 0,", "500.5, 3,"),
    "where a number": ROS.replace("500.5", ".nan"),
    "has 8 numbers": ROS.replace("500.5, ", ""),
    "not calibrated": ROS.replace("500.5", "0"),
    "no image size": ROS.split("\n", 2)[2],
    "outside a frame": ROS.replace("640", "320"),
    "given twice": ROS + "Image_Width: 800\n",
    "no camera_matrix among its keys, seed; it needs": "seed: 1\n",
    "roi of 400×300 px at .300, 0": ROS + WINDOW.format(0, 0, 300, 0, 400, 300),
    "is none, but": KALIBR.replace("radtan", "none"),
    "kannala_brandt": ROS + "model_type: KANNALA_BRANDT\n",
    "model is inverse": KALIBR.replace("radtan", "inverse_brown_conrady"),
    "has 0 numbers": KALIBR.replace("[-0.25, 0.0625, 0.001, -5.0e-05]", ""),
    "omnidirectional": ROS + "xi: 1.2\n",
    "it begins '1 2 3": "1 2 3",
    "not a calibration file": "",
    "lens.yaml:2: .*alias": BOMB,
    "lens.yaml:1: nested": "a: " + "[" * 100_000,
    "nested more": '{"a":' * 100_000,
    "levels deep": "<a>" * 5000 + "</a>" * 5000,
    "DOCTYPE": '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>',
    "1 MiB": ROS + "#" * 2**20,
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_file_that_cannot_be_used_is_refused_quickly_with_the_cause(tmp_path, cause):
    started_s = time.process_time()
    with pytest.raises(InputError, match=cause):
        read(tmp_path, REFUSED[cause])
    assert time.process_time() - started_s < 2


def test_a_size_that_contradicts_the_file_is_refused_naming_both(tmp_path):
    with pytest.raises(InputError, match="640×480 px, not 1920×1080"):
        read(tmp_path, ROS, size_px=(1920, 1080))


def test_a_stereo_file_needs_a_camera_and_a_size(tmp_path):
    lines = TOPIC.splitlines()[3:5]
    text = "\n".join([f"D1{lines[0][1:]}", f"M1{lines[1][1:]}".replace("500.5", "400")])
    text += f"\nD2{lines[0][1:]}\nM2{lines[1][1:]}\n"
    assert read(tmp_path, text, camera=2, size_px=(640, 480)) == LENS
    assert read(tmp_path, text, camera=1, size_px=(640, 480)).focal_px[0] == 400
    with pytest.raises(InputError, match="give camera as 1 or 2"):
        read(tmp_path, text, size_px=(640, 480))


@real_files
@pytest.mark.parametrize(
    ("name", "camera", "centre_x_px", "k1"),
    [
        ("opencv_stereo_intrinsics.yml", 2, 334.557, -0.16916),
        ("opencv_tutorial_out_camera_data.xml", None, 319.5, 0.05101),
        ("ros_usb_cam_camera_info.yaml", None, 305.593, -0.36198),
    ],
)
def test_real_files_are_read(name, camera, centre_x_px, k1):
    lens = read_lens(FILES / name, camera, (640, 480))
    assert (lens.centre_px[0], lens.distortion[0]) == pytest.approx((centre_x_px, k1), rel=1e-4)


@real_files
@pytest.mark.parametrize(
    ("name", "cause"),
    [("opencv_logitech_c270.yaml", "4.12 px"), ("kalibr_euroc_camchain.yaml", "equidistant")],
)
def test_real_files_that_are_unfit_are_refused(name, cause):
    with pytest.raises(InputError, match=cause):
        read_lens(FILES / name)
