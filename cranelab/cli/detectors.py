"""What `cranelab detect` and `cranelab eval` share."""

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


def detector_options(subject: str, detector: str | None, dehaze: bool) -> dict[str, Any]:
    """Only those that were given, since each subject has defaults of its own."""
    if dehaze and subject == "people":
        raise InputError("--dehaze: is for holes; the person detector evens out contrast itself")
    return ({} if detector is None else {"detector": detector}) | (
        {"dehaze": True} if dehaze else {}
    )


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int | None], None]]:
    with terminal_bars(*Progress.get_default_columns(), MofNCompleteColumn()) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def finish(written: Sequence[Path], problems: Sequence[str]) -> None:
    for path in written:
        say(printable(str(path)))
    if problems:
        heading = f"{counted(len(problems), 'file')} could not be read in full; the rest is done:"
        raise InputError("\n".join([heading, *problems]))
