"""Against holes painted flat by OpenCV, which shares nothing with the renderer."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from cranelab.core.camera import Lens
from cranelab.core.containers import SIZES
from cranelab.core.signals import Box
from cranelab.core.spreader import usual_cameras
from cranelab.perception.holes.aperture import fit_aperture
from cranelab.perception.holes.plane_projection import PlaneProjection

CAMERA = usual_cameras(SIZES["40ft"], Lens.centred(640, 480, 70, (-0.12, 0.02)))[0]
HOLE_M = np.array((1.15, 6.02))


def pixels(points_m, height_m, tilt_rad=(0, 0)):
    in_spreader_m = (
        Rotation.from_euler("xyz", (*tilt_rad, 0)).inv().apply(points_m - (0, 0, height_m))
    )
    seen_m = (in_spreader_m - CAMERA.position_m) @ CAMERA.rotation
    lens = CAMERA.lens
    return cv2.projectPoints(
        seen_m, np.zeros(3), np.zeros(3), lens.matrix, np.array(lens.distortion)
    )[0][:, 0]


def painted(height_m, *, size=(1.0, 1.0), greys=(150, 110, 45, 12), tilt_rad=(0, 0)):
    """Top plate, chamfer, wall and hollow, drawn four times too large and averaged down."""

    def opening(grow_m, depth_m):
        turn = np.linspace(0, 2 * np.pi, 200)
        radius_m, half_width_m = 0.06225 + grow_m, 0.03175 + grow_m
        outline_m = np.column_stack(
            (np.clip(radius_m * np.cos(turn), -half_width_m, half_width_m), radius_m * np.sin(turn))
        )
        points_m = np.column_stack((HOLE_M + outline_m * size, np.full(200, -depth_m)))
        corners = np.round(((pixels(points_m, height_m, tilt_rad) + 0.5) * 4 - 0.5) * 16).astype(
            np.int32
        )
        return cv2.fillPoly(np.zeros((1920, 2560), np.uint8), [corners], 1, shift=4) > 0

    fine, inside = np.full((1920, 2560), greys[0], np.uint8), True
    for grey, ring in zip(greys[1:], ((0.006, 0), (0, 0.006), (0, 0.0285)), strict=True):
        inside = inside & opening(*ring)
        fine[inside] = grey
    image = cv2.GaussianBlur(
        cv2.resize(fine, (640, 480), interpolation=cv2.INTER_AREA), (0, 0), 0.5
    )
    return np.clip(image + np.random.default_rng(1).normal(0, 2, image.shape), 0, 255).astype(
        np.uint8
    )


def fit(grey, height_m, box_off_m=(0.006, -0.007), tilt_rad=(0, 0)):
    centre_px = pixels(np.array([(*HOLE_M + box_off_m, 0)]), height_m, tilt_rad)[0]
    return fit_aperture(
        grey, Box.around(centre_px, 20, 40), PlaneProjection(CAMERA, height_m, tilt_rad)
    )


@pytest.mark.parametrize(("height_m", "within_m"), [(0.35, 0.0005), (1.0, 0.0007), (3.0, 0.002)])
def test_the_centre_is_found_to_a_quarter_pixel_from_a_box_9_mm_off(height_m, within_m):
    assert fit(painted(height_m), height_m).position_m == pytest.approx(HOLE_M, abs=within_m)


@pytest.mark.parametrize("greys", [(150, 220, 100, 12), (150, 50, 15, 12), (120, 115, 100, 92)])
def test_the_light_on_chamfer_and_wall_does_not_pull_the_centre(greys):
    assert fit(painted(1.0, greys=greys), 1.0).position_m == pytest.approx(HOLE_M, abs=0.0015)


def test_the_inclinometer_takes_out_the_tilt():
    tilt_rad = (0.01, -0.02)
    hole = fit(painted(1.0, tilt_rad=tilt_rad), 1.0, tilt_rad=tilt_rad)
    assert hole.position_m == pytest.approx(HOLE_M, abs=0.001)


@pytest.mark.parametrize(
    "looks",
    [
        {"size": (1.4, 1.2)},
        {"size": (0.5, 0.5)},
        {"greys": (150,) * 4},
        {"greys": (20, 60, 150, 200)},
    ],
)
def test_what_has_not_the_size_or_darkness_of_a_hole_is_refused(looks):
    assert fit(painted(1.0, **looks), 1.0) is None


@pytest.mark.parametrize("size", [(1.4, 1), (1, 0.75)])
def test_an_outline_with_a_side_out_of_place_is_refused_or_gets_a_wide_sigma(size):
    hole = fit(painted(1.0, size=size), 1.0)
    assert hole is None or hole.covariance_m2[0][0] > 0.003**2


def test_it_claims_less_from_further_up():
    near, far = (fit(painted(height_m), height_m).covariance_m2[0][0] for height_m in (0.5, 3.0))
    assert far > 2 * near


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.floats(0, 639), st.floats(0, 479), st.floats(0.1, 8), st.floats(-0.05, 0.05))
def test_a_pixel_comes_back_from_the_roof_to_itself(x_px, y_px, height_m, tilt_rad):
    plane, pixel = (
        PlaneProjection(CAMERA, height_m + 0.4, (tilt_rad, -tilt_rad)),
        np.array([(x_px, y_px)]),
    )
    assert plane.to_pixels(plane.to_metres(pixel)) == pytest.approx(pixel, abs=1e-3)
