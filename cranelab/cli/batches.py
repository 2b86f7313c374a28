"""What the commands that make many runs share."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cranelab.cli.options import Renderer
from cranelab.core.errors import BAD_INPUT, MACHINE_FAILED

if TYPE_CHECKING:
    from cranelab.studies.batch.batch import Workers

DEFAULT_STALL_TIMEOUT_S = 120.0

Jobs = Annotated[
    int | None, typer.Option(metavar="N", help="Processes.", show_default="one a core")
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers: tcp://HOST:8786."),
]
StallTimeout = Annotated[
    float,
    typer.Option(
        "--patience", metavar="SECONDS", help="A run that stands still for this long has hung."
    ),
]
Seeds = Annotated[
    int | None, typer.Option(metavar="N", help="Runs of each.", show_default="the file's seeds")
]
Out = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help="A new or empty folder, or an interrupted one to go on with.",
        show_default="a new one in runs/",
    ),
]


def workers(
    jobs: int | None, scheduler: str | None, stall_timeout_s: float, renderer: Renderer
) -> "Workers":
    from cranelab.studies.batch.batch import Workers

    return Workers(
        jobs=jobs, scheduler=scheduler, stall_timeout_s=stall_timeout_s, renderer=renderer.value
    )


def with_seeds(overrides: list[str] | None, seeds: int | None) -> list[str]:
    return [*(overrides or ()), *([] if seeds is None else [f"seeds={seeds}"])]


def exit_for(outcomes: Iterable[str], *, passed: bool) -> typer.Exit:
    """The gravest status that applies."""
    found = set(outcomes)
    failed = not passed or bool(found & {"crashed", "hung"})
    if "machine_failed" in found:
        return typer.Exit(MACHINE_FAILED)
    return typer.Exit(BAD_INPUT if "bad_input" in found else int(failed))
