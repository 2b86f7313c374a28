"""`cranelab calibrate lens`."""

import math
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cranelab.cli.terminal import say
from cranelab.core.errors import InputError
from cranelab.core.text import printable

if TYPE_CHECKING:
    from cranelab.core.camera import Lens
    from cranelab.core.units import Pixels
    from cranelab.hil.calibration.boards import Board

MAX_PICTURES = 200
_SAMPLE_PICTURES = 4


def lens(
    source: Annotated[
        Path,
        typer.Argument(metavar="PATH", help="A folder of pictures, or a calibration file to show."),
    ],
    board: Annotated[
        str | None,
        typer.Option(metavar="9x6", help="A chessboard's inner corners, or a ChArUco's squares."),
    ] = None,
    charuco: Annotated[
        str | None, typer.Option(metavar="DICTIONARY", help="Of a ChArUco board, such as 5x5_100.")
    ] = None,
    marker_share: Annotated[
        float | None, typer.Option(help="A ChArUco marker's side over a square's.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="A new .yaml file.")] = None,
    camera: Annotated[
        int | None, typer.Option(min=1, help="Which one, in a file that has several.")
    ] = None,
    size: Annotated[
        str | None, typer.Option(metavar="640x480", help="In pixels, for a file that has none.")
    ] = None,
) -> None:
    """Fit a lens to pictures of a board, or show what a calibration file holds."""
    if source.is_dir():
        if camera or size:
            raise InputError("--camera and --size are for a calibration file, not for pictures")
        _fit_lens(source, _board(board, charuco, marker_share), out)
    elif board or charuco or marker_share or out:
        raise InputError(f"{source}: not a folder; --board and --out are for a folder of pictures")
    else:
        _show_lens(source, camera, _pair("--size", size, 1, 65_535) if size else None)


def _pair(option: str, text: str, least: int, most: int) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d{1,5})\s*[x×X*,]\s*(\d{1,5})\s*", text)
    if not found or not all(least <= int(number) <= most for number in found.groups()):
        raise InputError(f"{option}: write two numbers from {least} to {most}, with an x between")
    return int(found[1]), int(found[2])


def _board(size: str | None, dictionary: str | None, marker_share: float | None) -> "Board":
    from cranelab.hil.calibration.boards import Board

    if size is None:
        raise InputError("give --board: a chessboard's inner corners, such as 9x6")
    if dictionary is None and marker_share is None:
        return Board(*_pair("--board", size, 3, 50))
    if not dictionary or marker_share is None or not 0.3 <= marker_share <= 0.95:
        raise InputError("a ChArUco board needs --charuco, and a --marker-share of 0.3 to 0.95")
    return Board(*_pair("--board", size, 5, 50), dictionary.lower(), marker_share)


def _fit_lens(folder: Path, board: "Board", out: Path | None) -> None:
    from cranelab.hil.calibration.lens import calibrate_lens
    from cranelab.hil.calibration.lens_files import as_opencv_yaml
    from cranelab.results import folder as folders
    from cranelab.runtime.calibration.changes import check_is_new
    from cranelab.runtime.calibration.take import blaming

    find = board.finder()
    if out:
        check_is_new(out)
    paths = _pictures(folder)
    with blaming(folder):
        try:
            fit = calibrate_lens(
                ((str(one.relative_to(folder)), _grey(one)) for one in paths), find
            )
        except InputError as error:
            raise InputError(f"{error}{_other_board(paths, board)}") from None
    for name, why in fit.skipped.items():
        say(printable(f"Skipped {name}: {why}"))
    say(
        f"{len(fit.errors_px)} pictures fit to {fit.rms_px:.2f} px rms. Their boards cover"
        f" {fit.coverage:.0%} of the frame, and differ in tilt by up to {fit.tilt_deg:.0f}°."
    )
    _say_lens(fit.lens)
    say(
        f"Standard deviations: focal length {max(fit.focal_sigma_px):.2f} px,"
        f" centre {max(fit.centre_sigma_px):.2f} px."
    )
    if out:
        with folders.writing(out):
            folders.write_new(out, as_opencv_yaml(fit.lens, fit.rms_px))
    say(f"Wrote {out}." if out else "Nothing was written; give --out FILE.yaml to keep it.")


def _pictures(folder: Path) -> list[Path]:
    from cranelab.learning.images import exif_orientation, folder_contents, image_paths

    paths = image_paths(folder)
    if not 0 < len(paths) <= MAX_PICTURES:
        found = f"{len(paths)} pictures (it holds {folder_contents(folder)})"
        raise InputError(f"{folder}: {found}; give about 20, {MAX_PICTURES} at most")
    turns = {exif_orientation(path): path for path in paths}
    if len(turns) > 1:  # a half turn keeps the size, and mirrors the lens's centre
        first, second, *_ = turns.values()
        cause = f"the EXIF tags of {first.name} and {second.name} turn them differently"
        raise InputError(f"{folder}: {cause}; hold the camera one way up for all the pictures")
    return paths


def _grey(path: Path) -> "Pixels":
    import cv2
    import numpy as np

    from cranelab.learning.images import read_image

    return np.asarray(cv2.cvtColor(read_image(path), cv2.COLOR_RGB2GRAY), np.uint8)


def _other_board(paths: list[Path], given: "Board") -> str:
    """A line with the options for the board in the pictures, unless it is the one given."""
    from cranelab.hil.calibration.board_search import board_shown

    sample = paths[:: math.ceil(len(paths) / _SAMPLE_PICTURES)]
    shown = board_shown([_grey(path) for path in sample], given.dictionary)
    if shown is None:
        return "\n--board counts a chessboard's inner corners, and a ChArUco board's squares."
    if abs(shown.marker_share - given.marker_share) < 0.05:  # a ruler is better than pixels
        shown = shown._replace(marker_share=given.marker_share)
    turned = shown._replace(columns=shown.rows, rows=shown.columns)
    if given == shown or (given == turned and not given.dictionary):
        return ""
    options = f"--board {shown.columns}x{shown.rows}"
    if shown.dictionary:
        options += f" --charuco {shown.dictionary} --marker-share {shown.marker_share:g}"
    return f"\nThe pictures show another board; try {options}"


def _show_lens(path: Path, camera: int | None, size_px: tuple[int, int] | None) -> None:
    from cranelab.hil.calibration.lens_files import read_stated

    stated = read_stated(path, camera, size_px)
    _say_lens(stated.lens)
    if stated.error_px is not None:
        say(f"It states a reprojection error of {stated.error_px:.2f} px.")
    if stated.faults:
        raise InputError("\n".join(f"{path}: {fault}" for fault in stated.faults))


def _say_lens(model: "Lens") -> None:
    say(f"  size_px: [{model.width_px}, {model.height_px}]")
    say(f"  focal_px: [{model.focal_px[0]:.2f}, {model.focal_px[1]:.2f}]")
    say(f"  centre_px: [{model.centre_px[0]:.2f}, {model.centre_px[1]:.2f}]")
    say(f"  distortion: {[round(term, 6) for term in model.distortion]}")
