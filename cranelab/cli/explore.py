"""`cranelab sweep` and `cranelab search`."""

from collections import Counter
from typing import Annotated

import typer

from cranelab.cli import batches
from cranelab.cli.options import Overrides, Renderer, RendererOption, ScenarioArgument
from cranelab.cli.stages import stages
from cranelab.cli.terminal import say


def sweep(
    scenario: ScenarioArgument,
    vary: Annotated[
        list[str],
        typer.Option(metavar="'KEY=[A, B, C]'", help="With --sobol, [LOW, HIGH]. Repeatable."),
    ],
    overrides: Overrides = None,
    sobol: Annotated[
        int | None, typer.Option(metavar="N", help="Sample this many points, instead of a grid.")
    ] = None,
    seeds: batches.Seeds = None,
    jobs: batches.Jobs = None,
    scheduler: batches.Scheduler = None,
    stall_timeout_s: batches.StallTimeout = batches.DEFAULT_STALL_TIMEOUT_S,
    renderer: RendererOption = Renderer.MESA,
    out: batches.Out = None,
) -> None:
    """Run a scenario over a grid of conditions, and write runs.csv and a page of heat maps.

    Exit status: 0 done, 1 a run crashed or hung, 2 bad input, 3 the machine failed.
    """
    from cranelab.studies.sweep import study

    with stages() as on_progress:
        passed, outcomes, errors, folder = study.sweep(
            scenario,
            vary,
            batches.with_seeds(overrides, seeds),
            sobol=sobol,
            workers=batches.workers(jobs, scheduler, stall_timeout_s, renderer),
            out=out,
            on_progress=on_progress,
        )
    for record in errors:
        say(f"No verdict for {record.varied}, seed {record.seed}: {record.reason}")
    say(f"{passed} of {outcomes.total()} runs passed: {_counted(outcomes)}.")
    say(f"{folder / study.TABLE}\n{folder / study.PAGE}")
    raise batches.exit_for(outcomes, passed=True)


def search(
    scenario: ScenarioArgument,
    vary: Annotated[
        list[str], typer.Option(metavar="'KEY=[LOW, HIGH]'", help="A range to search. Repeatable.")
    ],
    overrides: Overrides = None,
    runs: Annotated[int, typer.Option(metavar="N", help="To search with, before shrinking.")] = 200,
    first: Annotated[bool, typer.Option("--first", help="Stop at the first failure.")] = False,
    seeds: Annotated[
        int | None,
        typer.Option(metavar="N", help="Runs take these in turn.", show_default="the file's seeds"),
    ] = None,
    jobs: batches.Jobs = None,
    scheduler: batches.Scheduler = None,
    stall_timeout_s: batches.StallTimeout = batches.DEFAULT_STALL_TIMEOUT_S,
    renderer: RendererOption = Renderer.MESA,
    out: batches.Out = None,
) -> None:
    """Look for conditions that break a scenario's expectations, and write each as a scenario.

    Exit status: 0 none was found, 1 one was, 2 bad input, 3 the machine failed.
    """
    from cranelab.results.result import figure
    from cranelab.scenarios.document import as_value
    from cranelab.studies.search import study

    with stages() as on_progress:
        failures, outcomes, thinnest, refused, folder, unjudged = study.search(
            scenario,
            vary,
            batches.with_seeds(overrides, seeds),
            runs=runs,
            first=first,
            workers=batches.workers(jobs, scheduler, stall_timeout_s, renderer),
            out=out,
            on_progress=on_progress,
        )
    say(f"Searched with {outcomes.total()} runs: {_counted(outcomes)}.")
    for at_run, record, file in failures:
        say(f"\nFound at run {at_run}, seed {record.seed}: {record.outcome}: {record.reason}")
        changes = [f"{key} = {as_value(value)}" for key, value in record.varied.items()]
        for line in (
            *(check.finding for check in record.failed_checks),
            f"It takes only {', '.join(changes)}" if changes else "The nominal case fails so too",
            str(file),
        ):
            say(f"  {line}")
    if unjudged:
        say(f"Not judged, as only a suite can: {', '.join(unjudged)}.")
    if refused:
        say(f"\nNo verdict for {refused.varied}, seed {refused.seed}: {refused.reason}")
    elif not failures:
        least = ", ".join(f"{name} {figure(margin, '+')}" for name, margin in thinnest.items())
        say(f"None failed, which does not prove that none can. The least margins: {least}.")
        say(str(folder))
    raise batches.exit_for(outcomes, passed=not failures)


def _counted(outcomes: Counter[str]) -> str:
    return ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in outcomes.most_common())
