"""`cranelab run`. The simulator is imported only once it is needed, so that `--help` is quick."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.progress import BarColumn, TextColumn, TimeElapsedColumn

from cranelab.cli.exit_watch import before_own_code
from cranelab.cli.operator import commentary, enter_key
from cranelab.cli.options import (
    Arm,
    Here,
    Overrides,
    Renderer,
    RendererOption,
    RigOption,
    ScenarioArgument,
    Seed,
    Until,
)
from cranelab.cli.stages import terminal_bars
from cranelab.cli.summary import summarise
from cranelab.cli.terminal import say
from cranelab.core.text import printable

if TYPE_CHECKING:
    from cranelab import runtime


def run(
    scenario: ScenarioArgument,
    overrides: Overrides = None,
    seed: Seed = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A new or empty folder.", show_default="runs/NAME-seedN"),
    ] = None,
    renderer: RendererOption = Renderer.AUTO,
    no_report: Annotated[bool, typer.Option("--no-report", help="Skip report.html.")] = False,
    rig: RigOption = None,
    arm: Arm = False,
    here: Here = False,
    until: Until = None,
) -> None:
    """Run one scenario, and write result.json, run.mcap and report.html.

    Exit status: 0 passed, 1 an expectation failed, 2 bad input, 3 the rig or the machine failed.
    """
    from cranelab.scenarios import sources
    from cranelab.scenarios.case import Case

    document = sources.opened(scenario)
    case = Case.load(document, overrides or (), seed)
    # On a rig, the controller has a process of its own.
    if case.has_own_detectors if rig else case.runs_own_code:
        before_own_code()
    from cranelab import runtime

    with nullcontext(commentary()) if rig else _progress_bar() as on_progress:
        result, folder = runtime.run(
            document,
            overrides or (),
            seed=seed,
            out=out,
            renderer=renderer.value,
            report=not no_report,
            on_progress=on_progress,
            rig=rig,
            arm=arm,
            here=here,
            until=until,
            acknowledge=enter_key() if arm else None,
        )
    summarise(result, folder)
    expect = case.plan.expect
    if expect.rates or expect.percentiles:
        say("This is one run. The rates and percentiles are for `cranelab suite` to judge.")
    raise typer.Exit(0 if result.passed else 1)


@contextmanager
def _progress_bar() -> Iterator[Callable[["runtime.Progress"], None]]:
    with terminal_bars(
        TextColumn("{task.description:<20}"),
        BarColumn(),
        TextColumn("{task.fields[clock]}"),
        TimeElapsedColumn(),
        TextColumn("{task.fields[reason]}", markup=False),
    ) as bar:
        task = bar.add_task("Starting", total=None, clock="", reason="")

        def show(now: "runtime.Progress") -> None:
            simulating = now.stage == "simulate"
            bar.update(
                task,
                description=f"Simulating: {now.phase}" if simulating else "Drawing the report",
                reason=printable(now.reason.partition("\n")[0]),
                completed=now.time_s,
                total=now.total_s + 1e-6,  # rich stops its clock for good at the total
                clock=f"{now.time_s:.1f} of {'at most ' if simulating else ''}{now.total_s:g} s",
            )

        yield show
