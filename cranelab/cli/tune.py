"""`cranelab tune`, and `cranelab linearise` for those who design their gains elsewhere."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.progress import SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from cranelab.cli.batches import Jobs
from cranelab.cli.exit_watch import before_own_code
from cranelab.cli.options import Overrides, ScenarioArgument
from cranelab.cli.stages import terminal_bars
from cranelab.cli.terminal import say
from cranelab.core.text import printable

if TYPE_CHECKING:
    from cranelab.studies.tuning.study import Tuning


def tune(
    scenario: ScenarioArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    overrides: Overrides = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="'KEY=[LOW, HIGH]'",
            help="Search this one of controller.params. Repeatable.",
            show_default="every gain of a built-in controller",
        ),
    ] = None,
    rounds: Annotated[int, typer.Option(metavar="N", help="Of eight sets of gains each.")] = 6,
    seeds: Annotated[int, typer.Option(metavar="N", help="Runs for each set of gains.")] = 6,
    jobs: Jobs = None,
) -> None:
    """Search a controller's gains, confirm them with cameras, and show its margins.

    Exit status: 0 done, 1 the gains that it wrote crashed or only had mishaps, 2 bad input.
    """
    from cranelab.scenarios import sources
    from cranelab.scenarios.case import Case

    document = sources.opened(scenario)
    if Case.load(document, overrides or ()).runs_own_code:
        before_own_code()
    from cranelab.studies.tuning import study

    with terminal_bars(
        SpinnerColumn(),
        TextColumn("{task.description}: {task.completed} runs"),
        TimeElapsedColumn(),
    ) as bar:
        task = bar.add_task("Starting", total=None)
        tuning = study.tune(
            document,
            overrides or (),
            out=out,
            vary=vary or (),
            rounds=rounds,
            seeds=seeds,
            jobs=jobs,
            on_run=lambda stage: bar.update(task, description=stage, advance=1),
        )
    say(tuning.verdict)
    say("", _table(tuning), "")
    for name in (study.CONTROLLER, study.PAGE):
        say(str(out / name))
    if tuning.failure:
        say("\n", Text("FAILED", "bold red"), f" {tuning.failure}")
        raise typer.Exit(1)


def _table(tuning: "Tuning") -> Table:
    table = Table("", "before", "after", box=None, header_style="dim")
    for key, values in tuning.gains.items():
        table.add_row(printable(key), *("default" if one is None else f"{one:g}" for one in values))
    for sensor, trial in tuning.trials.items():
        table.add_row(f"{sensor}: landed", *(f"{t.landed} of {t.runs}" for t in trial.tallies))
        table.add_row(f"{sensor}: mean cost, s", *(f"{t.cost_s:.1f}" for t in trial.tallies))
    return table


def linearise(
    scenario: ScenarioArgument,
    out: Annotated[Path, typer.Option(metavar="FILE.mat", help="A new file.")],
    overrides: Overrides = None,
    rope_m: Annotated[
        float | None, typer.Option(help="The rope's length.", show_default="as at touchdown")
    ] = None,
) -> None:
    """Write the linearised crane's matrices for MATLAB."""
    from cranelab.scenarios import load_scenario
    from cranelab.studies.linear import save_mat

    model = save_mat(load_scenario(scenario, overrides or ()), out, rope_m)
    say(f"inputs: {', '.join(model.inputs)}\nstates: {', '.join(model.states)}")
    say(str(out))
