"""`cranelab detect`, and what `cranelab eval` shares with it."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from rich.progress import MofNCompleteColumn, Progress

from cranelab.cli.stages import terminal_bars
from cranelab.cli.terminal import say
from cranelab.core.errors import InputError
from cranelab.core.text import printable

Subject = Annotated[
    Literal["holes", "people"], typer.Argument(metavar="holes|people", help="What to look for.")
]
DetectorName = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="yolo or lbp for holes, hog for people, or a model's .onnx or .npz file.",
        show_default="yolo, or hog",
    ),
]
Dehaze = Annotated[bool, typer.Option("--dehaze", help="Remove fog before looking for holes.")]
Threads = Annotated[
    int | None, typer.Option(metavar="N", min=1, max=256, help="Threads for the detector.")
]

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
    say(f"Found {found} in {_counted(done.frames, 'picture')}.")
    finish((done.out, done.annotated), done.problems)


def detector_options(subject: str, detector: str | None, dehaze: bool) -> dict[str, Any]:
    """Only those that were given, since each subject has defaults of its own."""
    if dehaze and subject == "people":
        raise InputError("--dehaze: is for holes; the person detector evens out contrast itself")
    return ({} if detector is None else {"detector": detector}) | (
        {"dehaze": True} if dehaze else {}
    )


def _score(text: str) -> float:
    try:
        return -math.inf if text.lower() == "all" else float(text)
    except ValueError as error:
        raise InputError(f"--min-score must be a number, or all, not {text!r}") from error


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int | None], None]]:
    with terminal_bars(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
    ) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def finish(written: Sequence[Path], problems: Sequence[str]) -> None:
    for path in written:
        say(printable(str(path)))
    if problems:
        heading = f"{_counted(len(problems), 'file')} could not be read; the rest is done:"
        raise InputError("\n".join([heading, *problems]))
