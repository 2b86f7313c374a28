"""Which board a few pictures show, for a user who has described another."""

from collections import Counter
from collections.abc import Sequence
from itertools import product

import cv2
import numpy as np

from cranelab.core.units import Floats, Pixels
from cranelab.hil.calibration.boards import DICTIONARIES, Board, marker_dictionary

_MIN_MARKERS = 8
_MAX_COLUMNS = 50

Markers = dict[int, Floats]  # each one's four corners, by its number


def board_shown(greys: Sequence[Pixels], dictionary: str = "") -> Board | None:
    """One that its own finder finds. `dictionary` is preferred to those with the same markers."""
    board = _charuco_shown(greys, dictionary) or _chessboard_shown(greys)
    return board if board and any(map(board.finder(), greys)) else None


def _charuco_shown(greys: Sequence[Pixels], preferred: str) -> Board | None:
    names = sorted(DICTIONARIES, key=_marker_count)
    seen = {
        name: [_markers(grey, name) for grey in greys] for name in filter(None, (preferred, *names))
    }
    name = max(seen, key=lambda name: sum(map(len, seen[name])))
    markers = max(seen[name], key=len)
    if len(markers) < _MIN_MARKERS:
        return None
    layouts = product(range(3, _MAX_COLUMNS + 1), (0, 1))
    _, share, columns, shift = min((*_layout_fit(markers, *one), *one) for one in layouts)
    # A number that one picture alone shows may be a misreading.
    counts = Counter(number for one in seen[name] for number in one)
    last = max(number for number in counts if counts[number] > 1 or number in markers)
    rows = int(_squares(last + 1, columns, shift)[-1, 1]) + 1
    if rows < 3 or not 0 < share < 0.99 or columns * rows // 2 > _marker_count(name):
        return None
    return Board(columns, rows, name.lower(), round(share, 2))


def _marker_count(dictionary: str) -> int:
    return len(marker_dictionary(dictionary).bytesList)


def _markers(grey: Pixels, dictionary: str) -> Markers:
    settings = cv2.aruco.DetectorParameters()
    settings.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    detector = cv2.aruco.ArucoDetector(marker_dictionary(dictionary), settings)
    corners, numbers, _ = detector.detectMarkers(grey)
    if not len(corners):
        return {}
    return dict(zip(map(int, np.ravel(numbers)), np.reshape(corners, (-1, 4, 2)), strict=True))


def _squares(count: int, columns: int, shift: int) -> Floats:
    """The column and row of each marker: they fill the white squares, row by row."""
    rows, places = np.divmod(np.arange(2 * (count + columns)), columns)
    return np.column_stack((places, rows))[(places + rows + shift) % 2 == 1][:count].astype(float)


def _layout_fit(markers: Markers, columns: int, shift: int) -> tuple[float, float]:
    """With this layout, how many pixels most markers miss by, and a marker's side in squares."""
    squares = _squares(max(markers) + 1, columns, shift)[list(markers)]
    corners_px = np.array(list(markers.values()), float)
    to_pixels, _ = cv2.findHomography(squares, corners_px.mean(axis=1), cv2.LMEDS)
    if to_pixels is None or np.linalg.matrix_rank(to_pixels) < 3:
        return np.inf, 0.0
    misses_px = cv2.perspectiveTransform(squares[None], to_pixels)[0] - corners_px.mean(axis=1)
    corners = cv2.perspectiveTransform(corners_px, np.linalg.inv(to_pixels))
    sides = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2)
    return float(np.quantile(np.linalg.norm(misses_px, axis=1), 0.8)), float(np.median(sides))


def _chessboard_shown(greys: Sequence[Pixels]) -> Board | None:
    grids = (
        cv2.findChessboardCornersSBWithMeta(grey, (3, 3), cv2.CALIB_CB_LARGER) for grey in greys
    )
    sizes = Counter((max(grid.shape), min(grid.shape)) for found, _, grid in grids if found)
    return Board(*max(sizes, key=lambda size: (sizes[size], size))) if sizes else None
