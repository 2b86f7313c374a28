import os
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from cranelab.core.errors import InputError
from cranelab.hil.calibration import boards
from cranelab.hil.calibration.board_search import board_shown
from cranelab.hil.calibration.lens import calibrate_lens, fit_lens
from cranelab.hil.calibration.lens_files import read_lens
from tests.hil.calibration import drawn

SERIES = Path(os.environ.get("CRANELAB_DATA", "/nowhere")) / "data" / "calibration" / "chessboard"
CORNERS = np.mgrid[1:10, 1:7, 0:1].reshape(3, -1).T.astype(float)


def views(count=10, noise_px=0.1, lens=drawn.LENS, **pose):
    rng = np.random.default_rng(1)
    return {
        f"{index}.png": boards.View(
            CORNERS[:, :2], drawn.project(CORNERS, *one, lens) + rng.normal(0, noise_px, (54, 2))
        )
        for index, one in enumerate(drawn.poses(count, **pose))
    }


@pytest.mark.parametrize(
    ("board", "find"),
    [
        (drawn.chessboard, boards.chessboard(9, 6)),
        (drawn.charuco, boards.charuco(10, 7, "dict_4x4_50", 2 / 3)),
    ],
    ids=["chessboard", "charuco"],
)
def test_a_drawn_board_gives_back_the_lens_that_drew_it(board, find):
    pictures = list(drawn.pictures(board()))
    extra = [("wall.png", np.full((480, 640), 90, np.uint8)), ("again.png", pictures[0][1])]
    fit = calibrate_lens(pictures + extra, find)
    assert fit.skipped == {"wall.png": "no board was found", "again.png": "the same view as 0.png"}
    assert fit.lens.focal_px == pytest.approx(drawn.LENS.focal_px, rel=0.005)
    assert fit.lens.centre_px == pytest.approx(drawn.LENS.centre_px, abs=1.5)
    assert fit.lens.distortion[0] == pytest.approx(-0.2, abs=0.015)


@pytest.mark.skipif(not SERIES.is_dir(), reason="CRANELAB_DATA does not name the photographs")
def test_opencvs_photographs_give_its_focal_length_within_one_percent():
    paths = sorted(SERIES.glob("*.jpg"))
    greys = ((path.name, cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)) for path in paths)
    fit = calibrate_lens(greys, boards.chessboard(9, 6))
    published = read_lens(SERIES / "left_intrinsics.yml")
    assert fit.lens.focal_px == pytest.approx(published.focal_px, rel=0.01)
    assert len(fit.errors_px) == 13


@pytest.mark.parametrize(
    ("squares", "dictionary", "legacy"),
    [((10, 7), "4x4_50", False), ((6, 8), "5x5_50", True), ((7, 9), "apriltag_36h11", False)],
)
def test_a_charuco_board_is_told_from_its_picture(squares, dictionary, legacy):
    board = cv2.aruco.CharucoBoard(squares, 1.0, 0.7, boards.marker_dictionary(dictionary))
    board.setLegacyPattern(legacy)
    picture = np.pad(board.generateImage([60 * side for side in squares]), 30, constant_values=255)
    shown = board_shown([np.ascontiguousarray(np.rot90(picture))])
    assert shown[:3] == (*squares, dictionary)
    assert shown.marker_share == pytest.approx(0.7, abs=0.03)


def test_a_chessboard_is_told_from_its_picture_and_a_wall_is_none():
    assert board_shown([next(drawn.pictures(drawn.chessboard()))[1]]) == boards.Board(9, 6)
    assert board_shown([np.full((480, 640), 90, np.uint8)]) is None


def test_one_bad_picture_is_left_out():
    seen = views(12)
    seen["3.png"] = views(12, noise_px=3)["3.png"]
    fit = fit_lens(seen, (640, 480), {})
    assert list(fit.skipped) == ["3.png"]
    assert fit.lens.focal_px[0] == pytest.approx(520, abs=3 * fit.focal_sigma_px[0])


@pytest.mark.parametrize(
    ("cause", "options"),
    [
        ("5 of 5 pictures", {"count": 5}),
        ("tilted about 30°", {"tilt_deg": 0}),
        ("faces the same way", {"tilt_deg": 6}),
        ("cover 1.% of the frame", {"spread": 0.05, "noise_px": 0.02}),
        ("px rms", {"noise_px": 1.2}),
        ("folds back", {"lens": replace(drawn.LENS, distortion=(-0.3, -0.1, 0, 0, 0))}),
    ],
)
def test_a_series_that_cannot_fix_the_lens_is_refused(cause, options):
    with pytest.raises(InputError, match=cause):
        fit_lens(views(**options), (640, 480), {})


def test_pictures_of_two_sizes_are_refused():
    pictures = [("a", np.zeros((480, 640), np.uint8)), ("b", np.zeros((640, 480), np.uint8))]
    with pytest.raises(InputError, match="a is 640×480 px and b is 480×640 px"):
        calibrate_lens(pictures, lambda _: None)


def test_a_fold_is_found_in_the_corner_furthest_from_the_centre():
    lens = replace(drawn.LENS, centre_px=(220.0, 160.0), distortion=(-0.2, 0.0, 0.0, 0.0, 0.0))
    assert not lens.covers_frame
    assert drawn.LENS.covers_frame
