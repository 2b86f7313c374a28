"""The corners of a chessboard or a ChArUco board in a picture."""

import re
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from cranelab.core.errors import InputError
from cranelab.core.units import Floats, Pixels

DICTIONARIES: dict[str, int] = {
    name[5:].upper(): getattr(cv2.aruco, name)
    for name in dir(cv2.aruco)
    if re.match(r"DICT_[\dA]", name)
}

_MIN_CORNERS = 12  # of a ChArUco board, which need not be whole in the picture
_WINDOW_SHARE = 0.3  # of a square: a wider window takes in the edges of the next corner
_REFINE_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 40, 1e-3)


class View(NamedTuple):
    places: Floats  # n × 2, in squares: their size has no bearing on the lens
    pixels: Floats  # n × 2


Finder = Callable[[Pixels], View | None]  # in a grey picture


class Board(NamedTuple):
    """A chessboard by its inner corners, or with a dictionary, a ChArUco board by its squares."""

    columns: int
    rows: int
    dictionary: str = ""
    marker_share: float = 0.0

    def finder(self) -> Finder:
        return charuco(*self) if self.dictionary else chessboard(self.columns, self.rows)


def chessboard(columns: int, rows: int) -> Finder:
    """`columns` and `rows` count the inner corners."""
    places = np.mgrid[:rows, :columns][::-1].reshape(2, -1).T.astype(float)

    def find(grey: Pixels) -> View | None:
        found, corners = cv2.findChessboardCorners(grey, (columns, rows))
        if not found:
            return None
        grid_px = corners.reshape(rows, columns, 2)
        square_px = min(np.linalg.norm(np.diff(grid_px, axis=i), axis=2).min() for i in (0, 1))
        half_px = max(round(_WINDOW_SHARE * float(square_px)), 2)
        corners = cv2.cornerSubPix(grey, corners, (half_px, half_px), (-1, -1), _REFINE_UNTIL)
        return View(places, corners.reshape(-1, 2).astype(float))

    return find


def charuco(columns: int, rows: int, dictionary: str, marker_share: float) -> Finder:
    """`columns` and `rows` count the squares, and `marker_share` is a marker's side over one's."""
    markers = marker_dictionary(dictionary)
    if columns * rows // 2 > len(markers.bytesList):
        raise InputError(
            f"--charuco: {dictionary} has too few markers for {columns}x{rows} squares"
        )
    # Before OpenCV 4.6, a board with an even number of rows began with a white square.
    boards = []
    for legacy in (False, True)[: 2 - rows % 2]:
        boards.append(cv2.aruco.CharucoBoard((columns, rows), 1.0, marker_share, markers))
        boards[-1].setLegacyPattern(legacy)

    def find(grey: Pixels) -> View | None:
        for board in boards:
            corners, ids, _, _ = cv2.aruco.CharucoDetector(board).detectBoard(grey)
            if ids is not None and len(ids) >= _MIN_CORNERS:
                places = np.array(board.getChessboardCorners()).reshape(-1, 3)[
                    np.asarray(ids, int).ravel()
                ][:, :2]
                if _spans_a_plane(places):
                    return View(places.astype(float), corners.reshape(-1, 2).astype(float))
        return None

    return find


def _spans_a_plane(places: Floats) -> bool:
    return all(len(np.unique(along)) >= 3 for along in places.T)


def marker_dictionary(name: str) -> cv2.aruco.Dictionary:
    if (found := DICTIONARIES.get(name.strip().upper().removeprefix("DICT_"))) is None:
        known = ", ".join(DICTIONARIES)
        raise InputError(f"--charuco: no dictionary {name[:40]}; they are {known}")
    return cv2.aruco.getPredefinedDictionary(found)
