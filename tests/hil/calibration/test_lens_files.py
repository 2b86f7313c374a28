import os
import time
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
    "no camera_matrix": "seed: 1\n",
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
