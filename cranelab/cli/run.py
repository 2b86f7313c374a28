"""`cranelab run`. The simulator is imported only once it is needed, so that `--help` is quick."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from cranelab.cli.terminal import plain_console, printable

if TYPE_CHECKING:
    from cranelab import runtime


class Renderer(StrEnum):
    AUTO = "auto"
    MESA = "mesa"
    GPU = "gpu"


def run(
    scenario: Annotated[
        str,
        typer.Argument(metavar="SCENARIO", help="A YAML file, or a built-in name such as pick."),
    ],
    overrides: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUE",
            help="Change a key, such as weather.wind_mps=8. Repeatable.",
        ),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Use this seed instead of the scenario's.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A new or empty folder.", show_default="runs/NAME-seedN"),
    ] = None,
    renderer: Annotated[
        Renderer, typer.Option(case_sensitive=False, help="Pixels differ between Mesa and a GPU.")
    ] = Renderer.AUTO,
    no_report: Annotated[bool, typer.Option("--no-report", help="Skip report.html.")] = False,
) -> None:
    """Fly one scenario, and write result.json, run.mcap and report.html.

    Exit status: 0 passed, 1 an expectation failed, 2 bad input, 3 the machine failed.
    """
    _import_pybullet_quietly()
    from cranelab import runtime

    with _progress_bar() as on_progress:
        done = runtime.run(
            scenario,
            overrides or (),
            seed=seed,
            out=out,
            renderer=renderer.value,
            report=not no_report,
            on_progress=on_progress,
        )
    _summarise(done)
    raise typer.Exit(0 if done.result.passed else 1)


def _import_pybullet_quietly() -> None:
    """It prints its build time from C, past `sys.stderr`."""
    stderr = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            import pybullet  # noqa: F401
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


@contextmanager
def _progress_bar() -> Iterator[Callable[["runtime.Progress"], None]]:
    with Progress(
        TextColumn("{task.description:<20}"),
        BarColumn(),
        TextColumn("{task.fields[clock]}"),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        disable=not sys.stderr.isatty(),
    ) as bar:
        task = bar.add_task("Starting", total=None, clock="")

        def show(now: "runtime.Progress") -> None:
            simulating = now.stage == "simulate"
            bar.update(
                task,
                description=f"Simulating: {now.phase}" if simulating else "Drawing the report",
                completed=now.time_s,
                total=now.total_s + 1e-6,  # rich stops its clock for good at the total
                clock=f"{now.time_s:.1f} of {'at most ' if simulating else ''}{now.total_s:g} s",
            )

        yield show


def _summarise(done: "runtime.Run") -> None:
    from cranelab.results.result import figure

    result, scenario = done.result, done.result.scenario
    console = plain_console()
    verdict = Text("PASSED", "bold green") if result.passed else Text("FAILED", "bold red")
    console.print(verdict, f"{printable(scenario.name)}, seed {scenario.seed}", soft_wrap=True)
    console.print(f"{result.outcome}: {printable(result.reason)}", soft_wrap=True)
    if scenario.perception.is_ideal:
        console.print("Ideal sensor: the loop was fed from truth, not pixels.", style="yellow")

    table = Table("", "value", "expected", "margin", "", box=None, header_style="dim")
    for check in result.checks:
        margin = "" if check.margin is None else figure(check.margin, "+")
        mark = Text("ok", "green") if check.passed else Text("FAILED", "bold red")
        table.add_row(check.name, figure(check.value), check.wanted, margin, mark)
    checked = {check.name for check in result.checks}
    for name, value in result.metrics.items():
        if name not in checked and value is not None:
            table.add_row(name, figure(value))
    console.print("", table, "", sep="")
    console.print(f"Simulated {result.duration_s:g} s at {result.realtime_factor:.1f}x real time.")
    for path in sorted(done.folder.iterdir(), reverse=True):
        console.print(printable(str(path)), soft_wrap=True)
