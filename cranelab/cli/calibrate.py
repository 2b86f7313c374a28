"""`cranelab calibrate`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cranelab.cli.calibrate_lens import lens
from cranelab.cli.terminal import say
from cranelab.core.errors import InputError

if TYPE_CHECKING:
    from cranelab.runtime.calibration.changes import Changes
    from cranelab.runtime.calibration.take import Take
    from cranelab.scenarios.rig import Rig


RecordingPath = Annotated[
    Path, typer.Argument(metavar="RECORDING", help="A run's folder, or its run.mcap.")
]
RigPath = Annotated[
    Path | None, typer.Option("--rig", metavar="FILE", help="The rig file to copy to --out.")
]
NewRigPath = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A new copy of the rig file, with the changes.")
]


def ground(
    rig: Annotated[Path, typer.Argument(metavar="RIG", help="The rig file.")],
    camera: Annotated[str, typer.Option(metavar="NAME", help="A zone camera, such as zone-a.")],
    points: Annotated[
        Path, typer.Option(metavar="FILE", help="CSV: x_px, y_px, x_m, y_m, and z_m if not 0.")
    ],
    out: NewRigPath = None,
) -> None:
    """Find a zone camera's place and aim from marked points on the ground."""
    from cranelab.runtime.calibration.ground import calibrate_ground
    from cranelab.scenarios.rig_loading import load_rig

    _check_out(rig, out)
    fit, points_m, moved_m, changes = calibrate_ground(rig, camera, points)
    say("row       x_m       y_m    miss_m   miss_px")
    for row, (x_m, y_m, _) in enumerate(points_m):
        misses = f"{fit.misses_m[row]:9.3f} {fit.misses_px[row]:9.1f}"
        say(f"{row + 1:3} {x_m:9.2f} {y_m:9.2f} {misses}")
    say(f"The ground in view is known to {fit.sigma_m:.2f} m (one standard deviation, at worst).")
    say(f"The camera is {moved_m:.2f} m from where the rig file had it.")
    _offer(changes, load_rig(rig), rig, out)


def mounting(recording: RecordingPath, rig: RigPath = None, out: NewRigPath = None) -> None:
    """Find the axes' zeros and the spreader cameras' mountings from a lift off a container."""
    from cranelab.runtime.calibration.mounting import calibrate_mounting
    from cranelab.runtime.calibration.take import Take

    _check_out(rig, out)
    take = Take(recording)
    found = calibrate_mounting(take)
    (x_m, y_m), placed = take.mission.slot_m, take.mission.job_from != "here"
    place = f", its middle at x {x_m:.3f} m and y {y_m:.3f} m" if placed else ""
    top_m = take.nominal.first_landing.top_m
    say(
        f"The zeros take the container's top to be {top_m:.3f} m up{place}, and"
        " its sides square to the crane. Check that before using them."
    )
    if not placed:
        say("The job was wherever the crane stood, so the trolley and gantry keep their zeros.")
    if found.not_searched:
        say(f"The recorded holes were used, as the frames cannot be: {found.not_searched}")
    for fit in found.fits:
        say(
            f"{fit.camera.name}: {fit.frames} frames from {fit.heights_m[0]:.2f} to"
            f" {fit.heights_m[1]:.2f} m up, {fit.rms_px:.2f} px rms; its hole is known to"
            f" {1000 * fit.sigma_m:.1f} mm, with a swing of {1000 * fit.swing_m:.1f} mm; it moves"
            f" {1000 * fit.moved_m:.0f} mm and turns {fit.turned_deg:.1f}°"
        )
    if found.fits:
        say("A lift cannot show a camera's turn about its twistlock; that stays as measured.")
    _offer_recorded(found.changes, take, rig, out)


def latency(recording: RecordingPath, rig: RigPath = None, out: NewRigPath = None) -> None:
    """Find the spreader cameras' latencies from a jog of the trolley and the swing after it."""
    from cranelab.runtime.calibration.latency import calibrate_latency
    from cranelab.runtime.calibration.take import Take

    _check_out(rig, out)
    take = Take(recording)
    found = calibrate_latency(take)
    for name, fit in found.fits.items():
        say(
            f"{name}: {1000 * fit.shift_s:+.0f} ± {1000 * fit.sigma_s:.1f} ms from {fit.sightings}"
            f" sightings, {1000 * fit.rms_m:.1f} mm rms; the pendulum is"
            f" {fit.longer_m:+.2f} m on the ropes' length, damping ratio {fit.damping_ratio:.3f}"
        )
    if not found.at_steady_height:
        say("The hoist moved, which can add 20 ms of error. A jog at one height is more exact.")
    _offer_recorded(found.changes, take, rig, out)


COMMANDS: dict[str, Callable[..., None]] = {
    "lens": lens,
    "ground": ground,
    "mounting": mounting,
    "latency": latency,
}


def _check_out(rig: Path | None, out: Path | None) -> None:
    """Before a fit, which may take minutes."""
    from cranelab.runtime.calibration.changes import check_is_new

    if out and not rig:
        raise InputError("--out needs --rig, the file to copy")
    if out:
        check_is_new(out)


def _offer_recorded(changes: "Changes", take: "Take", path: Path | None, out: Path | None) -> None:
    from cranelab.runtime.calibration.changes import load_recorded_rig

    recorded = take.mission.rig
    _offer(changes, load_recorded_rig(path, recorded, changes) if path else recorded, path, out)


def _offer(changes: "Changes", rig: "Rig", path: Path | None, out: Path | None) -> None:
    from cranelab.runtime.calibration.changes import as_lines, write_copy

    for line in as_lines(changes, rig):
        say(line)
    if path and out:
        write_copy(path, out, changes)
        say(f"Wrote {out}.")
    else:
        options = "--out NEW.yaml" if path else "--rig RIG --out NEW.yaml"
        say(f"Nothing was written; give {options} for a copy with these lines.")
