"""`cranelab detect`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from cranelab.cli.detectors import (
    Dehaze,
    DetectorName,
    Subject,
    Threads,
    counted,
    detector_options,
    finish,
    progress_bar,
)
from cranelab.cli.terminal import say
from cranelab.core.errors import InputError
from cranelab.core.text import listed, printable

_ONE_OF = {"holes": "hole", "people": "person"}


def detect(
    subject: Subject,
    source: Annotated[
        Path, typer.Argument(metavar="IMAGE|FOLDER|VIDEO", help="A folder includes those below it.")
    ],
    detector: DetectorName = None,
    min_score: Annotated[
        str | None,
        typer.Option(
            metavar="S|all", help="The lowest score to keep.", show_default="the model's threshold"
        ),
    ] = None,
    dehaze: Dehaze = False,
    threads: Threads = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE.json", help="A new file.", show_default="detections.json"),
    ] = None,
) -> None:
    """Find lock holes or people, and write their boxes with annotated pictures or video.

    Exit status: 0 done, 2 bad input or an unreadable file, 3 the machine failed.
    """
    least = None if min_score is None else _score(min_score)
    options = detector_options(subject, detector, dehaze)
    from cranelab.learning.detection import detect_holes, detect_people

    with progress_bar("Detecting") as on_progress:
        done = (detect_holes if subject == "holes" else detect_people)(
            source, min_score=least, threads=threads, out=out, on_progress=on_progress, **options
        )
    count = done.holes + done.people
    found = f"{count} {_ONE_OF[subject] if count == 1 else subject}"
    say(f"Found {found} in {counted(done.frames, 'picture')}.")
    if done.videos:
        say(printable(f"Not searched, as a video is named by its own file: {listed(done.videos)}"))
    finish((done.out, done.annotated), done.problems)


def _score(text: str) -> float:
    try:
        return -math.inf if text.lower() == "all" else float(text)
    except ValueError as error:
        raise InputError(f"--min-score must be a number, or all, not {text!r}") from error
