from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from cranelab.core.camera import Lens

LENS = Lens(
    width_px=640,
    height_px=480,
    focal_px=(460.0, 455.0),
    centre_px=(322.5, 236.0),
    distortion=(-0.12, 0.02, 0.001, -0.002, 0.003),
)
POINTS_M = np.random.default_rng(0).uniform((-0.7, -0.5, 1), (0.7, 0.5, 3), (200, 3))


def test_projection_is_opencvs():
    none = np.zeros(3)
    expected, _ = cv2.projectPoints(POINTS_M, none, none, LENS.matrix, np.array(LENS.distortion))
    assert LENS.project(POINTS_M) == pytest.approx(expected.reshape(-1, 2), abs=1e-9)


def test_rays_undo_projection():
    assert LENS.rays(LENS.project(POINTS_M)) == pytest.approx(POINTS_M / POINTS_M[:, 2:], abs=1e-7)


@pytest.mark.parametrize("point_m", [(0, 0, -1.0), (0.1, 0, 0.0), (2.2, 0, 1.0)])
def test_points_behind_or_far_beside_the_lens_do_not_fold_into_the_frame(point_m):
    assert np.isnan(Lens.centred(640, 480, 70, (-0.2, 0)).project(np.array([point_m]))).all()


def test_the_field_of_view_runs_to_the_outer_edges_of_the_pixels():
    edges = Lens.centred(640, 480, 90).project(np.array([(-1.0, -0.75, 1), (1, 0.75, 1)]))
    assert edges == pytest.approx(np.array([(-0.5, -0.5), (639.5, 479.5)]))


def test_the_pixel_grid_runs_row_by_row():
    grid = Lens.centred(3, 2, 70).pixel_grid()
    assert grid.tolist() == [[0, 0], [1, 0], [2, 0], [0, 1], [1, 1], [2, 1]]


WIDE = Lens(
    width_px=1280,
    height_px=720,
    focal_px=(560.0, 560.0),
    centre_px=(639.5, 359.5),
    distortion=(-0.28, 0.08, 0.0, 0.0, 0.0),
)


def test_a_wide_lens_that_never_turns_back_covers_its_frame():
    assert WIDE.covers_frame


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.floats(300, 900), st.floats(-0.4, 0.2), st.floats(0.02, 0.2), st.floats(-0.002, 0.002))
def test_opencv_projects_the_rays_of_a_wide_lens_back_to_their_pixels(focal_px, k1, k2, p):
    assume(9 * k1**2 < 0.8 * 20 * k2)  # the slope 1 + 3 k1 r² + 5 k2 r⁴ stays above 0.2
    lens = replace(WIDE, focal_px=(focal_px, focal_px), distortion=(k1, k2, p, -p, 0.0))
    pixels = np.mgrid[0:1279:9j, 0:719:5j].reshape(2, -1).T
    none, terms = np.zeros(3), np.array(lens.distortion)
    back_px, _ = cv2.projectPoints(lens.rays(pixels), none, none, lens.matrix, terms)
    assert back_px[:, 0] == pytest.approx(pixels, abs=1e-3)


def test_a_lens_that_folds_and_unfolds_is_not_taken_for_a_sound_one():
    lens = replace(WIDE, distortion=(-0.5, 0.1, 0.0, 0.0, 0.0))  # it falls from r² = 1 to r² = 2
    assert not lens.covers_frame
    assert np.isnan(lens.project(np.array([(1.6, 0, 1.0)]))).all()
