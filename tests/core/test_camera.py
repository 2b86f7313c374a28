import cv2
import numpy as np
import pytest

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
