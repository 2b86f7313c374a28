"""`cranelab calibrate`."""

import math
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cranelab.cli.terminal import plain_console
from cranelab.core.errors import InputError
from cranelab.core.text import printable

if TYPE_CHECKING:
    from cranelab.core.camera import Lens
    from cranelab.hil.calibration.boards import Finder
    from cranelab.runtime.calibration_inputs import Take
    from cranelab.runtime.calibration_rig import Changes
    from cranelab.scenarios.rig import Rig

MOST_PICTURES = 200

RecordingPath = Annotated[
    Path, typer.Argument(metavar="RECORDING", help="A run's folder, or its run.mcap.")
]
RigPath = Annotated[
    Path | None, typer.Option("--rig", metavar="FILE", help="The rig file to copy to --out.")
]
NewRigPath = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A new copy of the rig file, with the changes.")
]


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
        _fit_lens(source, _finder(board, charuco, marker_share), out)
    elif board or charuco or marker_share or out:
        raise InputError(f"{source}: not a folder; --board and --out are for a folder of pictures")
    else:
        _show_lens(source, camera, _pair("--size", size, 1, 65_535) if size else None)


def ground(
    rig: Annotated[Path, typer.Argument(metavar="RIG", help="The rig file.")],
    camera: Annotated[str, typer.Option(metavar="NAME", help="A zone camera, such as zone-a.")],
    points: Annotated[
        Path, typer.Option(metavar="FILE", help="CSV: x_px, y_px, x_m, y_m, and z_m if not 0.")
    ],
    out: NewRigPath = None,
) -> None:
    """Find a zone camera's place and aim from marked points on the ground."""
    import numpy as np

    from cranelab.core.tables import read_columns
    from cranelab.hil.calibration.ground import fit_ground
    from cranelab.runtime.calibration_inputs import blaming
    from cranelab.runtime.calibration_rig import aim_changes
    from cranelab.scenarios.rig_loading import load_rig

    _check_is_new(out)
    loaded, name = load_rig(rig), camera.strip().lower()
    real = {str(one): keys for one, keys in loaded.zone_cameras.items() if keys.lens}
    keys = real.get(name)
    if keys is None or keys.lens is None or keys.position_m is None:
        others = f"it has {', '.join(real)}" if real else "add one, with a rough position"
        raise InputError(f"{rig}: {camera} is not a real zone camera; {others}")
    table = read_columns(points, ("x_px", "y_px", "x_m", "y_m"), ("z_m",))
    pixels = np.column_stack((table["x_px"], table["y_px"]))
    points_m = np.column_stack((table["x_m"], table["y_m"], table.get("z_m", 0 * table["x_m"])))
    with blaming(points):
        fit = fit_ground(name, keys.lens.model, pixels, points_m)
    _say("row       x_m       y_m    miss_m   miss_px")
    for row, (x_m, y_m, _) in enumerate(points_m):
        misses = f"{fit.misses_m[row]:9.3f} {fit.misses_px[row]:9.1f}"
        _say(f"{row + 1:3} {x_m:9.2f} {y_m:9.2f} {misses}")
    moved_m = math.dist(fit.camera.position_m, keys.position_m)
    _say(f"The ground in view is known to {fit.doubt_m:.2f} m (one standard deviation, at worst).")
    _say(f"The camera is {moved_m:.2f} m from where the rig file had it.")
    _offer(aim_changes(fit.camera, fit.camera.position_m), loaded, rig, out)


def mounting(recording: RecordingPath, rig: RigPath = None, out: NewRigPath = None) -> None:
    """Find the axes' zeros and the spreader cameras' mountings from a lift off a container."""
    from cranelab.runtime.calibration_mounting import calibrate_mounting

    take = _open(recording, rig, out)
    found = calibrate_mounting(take)
    (x_m, y_m), placed = take.mission.slot_m, take.mission.job_from != "here"
    place = f", its middle at x {x_m:.3f} m and y {y_m:.3f} m" if placed else ""
    _say(
        f"The zeros take the container's top to be {take.told.job.top_m:.3f} m up{place}, and its"
        " sides square to the crane. Check that before using them."
    )
    if not placed:
        _say("The job was wherever the crane stood, so the trolley and gantry keep their zeros.")
    if found.not_searched:
        _say(f"The recorded holes were used, as the frames cannot be: {found.not_searched}")
    for fit in found.fits:
        _say(
            f"{fit.camera.name}: {fit.frames} frames from {fit.heights_m[0]:.2f} to"
            f" {fit.heights_m[1]:.2f} m up, {fit.rms_px:.2f} px rms; its hole is known to"
            f" {1000 * fit.doubt_m:.1f} mm, with a swing of {1000 * fit.swing_m:.1f} mm; it moves"
            f" {1000 * fit.moved_m:.0f} mm and turns {fit.turned_deg:.1f}°"
        )
    if found.fits:
        _say("A lift cannot show a camera's turn about its twistlock; that stays as measured.")
    _offer_recorded(found.changes, take, rig, out)


def latency(recording: RecordingPath, rig: RigPath = None, out: NewRigPath = None) -> None:
    """Find the spreader cameras' latencies from a jog of the trolley and the swing after it."""
    from cranelab.runtime.calibration_latency import calibrate_latency

    take = _open(recording, rig, out)
    found = calibrate_latency(take)
    for name, fit in found.fits.items():
        _say(
            f"{name}: {1000 * fit.shift_s:+.0f} ± {1000 * fit.sigma_s:.1f} ms from {fit.sightings}"
            f" sightings, {1000 * fit.rms_m:.1f} mm rms; the pendulum is"
            f" {fit.longer_m:+.2f} m on the ropes' length, damping ratio {fit.damping_ratio:.3f}"
        )
    if not found.at_steady_height:
        _say("The hoist moved, which can add 20 ms of error. A jog at one height is more exact.")
    _offer_recorded(found.changes, take, rig, out)


COMMANDS: dict[str, Callable[..., None]] = {
    "lens": lens,
    "ground": ground,
    "mounting": mounting,
    "latency": latency,
}


def _say(line: str) -> None:
    plain_console().print(printable(line), soft_wrap=True)


def _pair(option: str, text: str, least: int, most: int) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d{1,5})\s*[x×X*,]\s*(\d{1,5})\s*", text)
    if not found or not all(least <= int(number) <= most for number in found.groups()):
        raise InputError(f"{option}: write two numbers from {least} to {most}, with an x between")
    return int(found[1]), int(found[2])


def _check_is_new(out: Path | None) -> None:
    if out and os.path.lexists(out):
        raise InputError(f"{out}: already exists; choose another --out")
    if out and out.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"{out}: --out must name a .yaml file")


def _finder(board: str | None, dictionary: str | None, marker_share: float | None) -> "Finder":
    from cranelab.hil.calibration import boards

    if board is None:
        raise InputError("give --board: a chessboard's inner corners, such as 9x6")
    if dictionary is None and marker_share is None:
        return boards.chessboard(*_pair("--board", board, 3, 50))
    if dictionary is None or marker_share is None or not 0.3 <= marker_share <= 0.95:
        raise InputError("a ChArUco board needs --charuco, and a --marker-share of 0.3 to 0.95")
    return boards.charuco(*_pair("--board", board, 5, 50), dictionary, marker_share)


def _fit_lens(folder: Path, find: "Finder", out: Path | None) -> None:
    import cv2
    import numpy as np

    from cranelab.hil.calibration.lens import calibrate_lens
    from cranelab.hil.calibration.lens_files import as_opencv_yaml
    from cranelab.learning.images import image_paths, read_image
    from cranelab.runtime.calibration_inputs import blaming
    from cranelab.runtime.calibration_rig import write_new

    _check_is_new(out)
    paths = image_paths(folder)
    if not 0 < len(paths) <= MOST_PICTURES:
        raise InputError(f"{folder}: {len(paths)} pictures; give about 20, {MOST_PICTURES} at most")
    greys = (
        np.asarray(cv2.cvtColor(read_image(path), cv2.COLOR_RGB2GRAY), np.uint8) for path in paths
    )
    names = (str(path.relative_to(folder)) for path in paths)
    with blaming(folder):
        fit = calibrate_lens(zip(names, greys, strict=True), find)
    for name, why in fit.skipped.items():
        _say(f"Skipped {name}: {why}")
    _say(
        f"{len(fit.errors_px)} pictures fit to {fit.rms_px:.2f} px rms. Their boards cover"
        f" {fit.coverage:.0%} of the frame, and differ in tilt by up to {fit.tilt_deg:.0f}°."
    )
    _say_lens(fit.lens)
    _say(
        f"Standard deviations: focal length {max(fit.focal_sigma_px):.2f} px,"
        f" centre {max(fit.centre_sigma_px):.2f} px."
    )
    if out:
        write_new(out, as_opencv_yaml(fit.lens, fit.rms_px))
    _say(f"Wrote {out}." if out else "Nothing was written; give --out FILE.yaml to keep it.")


def _show_lens(path: Path, camera: int | None, size_px: tuple[int, int] | None) -> None:
    from cranelab.hil.calibration.lens_files import read_stated

    stated = read_stated(path, camera, size_px)
    _say_lens(stated.lens)
    if stated.error_px is not None:
        _say(f"It states a reprojection error of {stated.error_px:.2f} px.")
    faults = [stated.unfit] if stated.unfit else []
    if not stated.lens.covers_frame:
        faults.append("its distortion folds back inside the frame; calibrate it again")
    if faults:
        raise InputError("\n".join(f"{path}: {fault}" for fault in faults))


def _say_lens(model: "Lens") -> None:
    _say(f"  size_px: [{model.width_px}, {model.height_px}]")
    _say(f"  focal_px: [{model.focal_px[0]:.2f}, {model.focal_px[1]:.2f}]")
    _say(f"  centre_px: [{model.centre_px[0]:.2f}, {model.centre_px[1]:.2f}]")
    _say(f"  distortion: {[round(term, 6) for term in model.distortion]}")


def _open(recording: Path, rig: Path | None, out: Path | None) -> "Take":
    from cranelab.runtime.calibration_inputs import Take

    if out and not rig:
        raise InputError("--out needs --rig, the file to copy")
    _check_is_new(out)
    return Take(recording)


def _offer_recorded(changes: "Changes", take: "Take", path: Path | None, out: Path | None) -> None:
    from cranelab.runtime.calibration_rig import check_is_the_recorded_rig
    from cranelab.scenarios.rig_loading import load_rig

    rig = take.mission.rig
    if path:
        rig = load_rig(path)
        check_is_the_recorded_rig(path, rig, take.mission.rig, changes)
    _offer(changes, rig, path, out)


def _offer(changes: "Changes", rig: "Rig", path: Path | None, out: Path | None) -> None:
    """As lines of the rig file."""
    from cranelab.runtime.calibration_rig import write_copy

    old, last = rig.stored(), ("", "")
    for (section, part, key), value in changes.items():
        if section != last[0]:
            _say(f"{section}:")
        if (section, part) != last:
            _say(f"  {part}:")
        _say(f"    {f'{key}: {value}':44} # was {old[section][part][key]}")
        last = section, part
    if path and out:
        write_copy(path, out, changes)
        _say(f"Wrote {out}.")
    else:
        options = "--out NEW.yaml" if path else "--rig RIG --out NEW.yaml"
        _say(f"Nothing was written; give {options} for a copy with these lines.")
