"""Boards and marked points, as a known camera would see them."""

from functools import cache

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from cranelab.core.camera import Lens, looking_at

LENS = Lens(
    width_px=640,
    height_px=480,
    focal_px=(520.0, 522.0),
    centre_px=(325.0, 234.0),
    distortion=(-0.2, 0.05, 0.001, -0.001, 0.0),
)
SQUARES, SQUARE_PX = (10, 7), 36
POLE_M, AIM_M = np.array((112.0, 431.0, 8.0)), np.array((104.0, 438.0, 0.0))


def project(points, turn, shift, lens=LENS):
    turn = Rotation.from_matrix(turn).as_rotvec()
    return cv2.projectPoints(points, turn, shift, lens.matrix, np.array(lens.distortion))[0][:, 0]


def poses(count, tilt_deg=30.0, spread=1.0):
    """From the board's squares to the camera's frame, all round the picture."""
    for angle in np.linspace(0, 2 * np.pi, count, endpoint=False):
        tilt = np.radians(tilt_deg) * np.array((np.cos(3 * angle), np.sin(3 * angle), 0.2))
        turn = Rotation.from_rotvec(tilt).as_matrix()
        middle = np.array((5.5 * spread * np.cos(angle), 3.8 * spread * np.sin(angle), 19.0))
        yield turn, middle - turn @ (SQUARES[0] / 2, SQUARES[1] / 2, 0)


def chessboard():
    squares = np.indices(SQUARES[::-1]).sum(axis=0) % 2 * 255
    return np.kron(squares, np.ones((SQUARE_PX, SQUARE_PX))).astype(np.uint8)


def charuco():
    markers = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
    board = cv2.aruco.CharucoBoard(SQUARES, 1.0, 2 / 3, markers)
    return board.generateImage(tuple(SQUARE_PX * side for side in SQUARES))


def pictures(board, count=10):
    board = cv2.GaussianBlur(np.pad(board, SQUARE_PX, constant_values=255), (0, 0), 1.0)
    for index, (turn, shift) in enumerate(poses(count)):
        on_board = _rays() @ np.linalg.inv(np.column_stack((turn[:, :2], shift))).T
        places_px = (on_board[:, :2] / on_board[:, 2:] + 1) * SQUARE_PX - 0.5
        places_px = places_px.reshape(480, 640, 2).astype(np.float32)
        yield f"{index}.png", cv2.remap(board, places_px, None, cv2.INTER_LINEAR, borderValue=200)


def marks(noise_px=0.5, spread_m=1.0):
    """Pixels, and places in the yard, of nine points that the camera on the pole sees."""
    grid_m = np.mgrid[-1:2, -1:2].reshape(2, -1).T * 3.0 * spread_m
    points_m = AIM_M + np.pad(grid_m, ((0, 0), (0, 1)))
    turn = looking_at(AIM_M, POLE_M).T
    pixels = project(points_m, turn, -turn @ POLE_M)
    return pixels + np.random.default_rng(1).normal(0, noise_px, pixels.shape), points_m


@cache
def _rays():
    return LENS.rays(LENS.pixel_grid())
