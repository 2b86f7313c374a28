"""`cranelab detect`, and what `cranelab eval` shares with it."""

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from cranelab.cli.terminal import plain_console, printable
from cranelab.core.errors import InputError

Subject = Annotated[Literal["holes"], typer.Argument(metavar="holes", help="What to look for.")]
DetectorName = Annotated[
    str, typer.Option(metavar="NAME", help="yolo, lbp, or a model's .onnx or .npz file.")
]
Dehaze = Annotated[bool, typer.Option("--dehaze", help="Remove fog before detecting.")]
Threads = Annotated[
    int | None, typer.Option(metavar="N", min=1, max=256, help="Threads for the detector.")
]


def detect(
    subject: Subject,
    source: Annotated[
        Path, typer.Argument(metavar="IMAGE|FOLDER|VIDEO", help="A folder includes those below it.")
    ],
    detector: DetectorName = "yolo",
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
    """Find lock holes, and write their boxes with annotated pictures or video beside them.

    Exit status: 0 done, 2 bad input or an unreadable file, 3 the machine failed.
    """
    least = None if min_score is None else _score(min_score)
    from cranelab.learning.detection import detect_holes

    with progress_bar("Detecting") as on_progress:
        done = detect_holes(
            source,
            detector=detector,
            min_score=least,
            dehaze=dehaze,
            threads=threads,
            out=out,
            on_progress=on_progress,
        )
    say(f"Found {_counted(done.holes, 'hole')} in {_counted(done.frames, 'picture')}.")
    finish((done.out, done.annotated), done.problems)


def _score(text: str) -> float:
    try:
        return -math.inf if text.lower() == "all" else float(text)
    except ValueError as error:
        raise InputError(f"--min-score must be a number, or all, not {text!r}") from error


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int | None], None]]:
    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        transient=True,
        disable=not sys.stderr.isatty(),
    ) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def say(*parts: object) -> None:
    plain_console().print(*parts, sep="", soft_wrap=True)


def finish(written: Sequence[Path], problems: Sequence[str]) -> None:
    for path in written:
        say(printable(str(path)))
    if problems:
        heading = f"{_counted(len(problems), 'file')} could not be read; the rest is done:"
        raise InputError("\n".join([heading, *problems]))
