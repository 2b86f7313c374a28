"""`cranelab suite`, and `cranelab init`, which starts one."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from rich.text import Text

from cranelab.cli import batches
from cranelab.cli.options import Overrides, Renderer, RendererOption
from cranelab.cli.stages import stages
from cranelab.cli.terminal import plain_console, say
from cranelab.core.errors import InputError
from cranelab.core.text import printable

if TYPE_CHECKING:
    from cranelab.studies.suite.collecting import SkippedCase

_MAX_SHOWN = 100


def suite(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH...", help="Files, folders, built-in names, or built-in."),
    ],
    tag: Annotated[
        list[str] | None, typer.Option(metavar="T", help="Only cases with this tag. Repeatable.")
    ] = None,
    skip_tag: Annotated[
        list[str] | None, typer.Option(metavar="T", help="Skip those with this tag. Repeatable.")
    ] = None,
    matching: Annotated[
        list[str] | None,
        typer.Option("--filter", "-k", metavar="TEXT", help="Only paths or names that hold this."),
    ] = None,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Only the Ith of N shares of the cases.")
    ] = None,
    overrides: Overrides = None,
    seeds: batches.Seeds = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Run only this seed, and judge no rates.")
    ] = None,
    jobs: batches.Jobs = None,
    scheduler: batches.Scheduler = None,
    stall_timeout_s: batches.StallTimeout = batches.DEFAULT_STALL_TIMEOUT_S,
    renderer: RendererOption = Renderer.MESA,
    videos: Annotated[
        int, typer.Option(metavar="N", min=0, help="At most this many failed runs get a report.")
    ] = 12,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the JUnit XML here too.")
    ] = None,
    out: batches.Out = None,
    only_list: Annotated[bool, typer.Option("--list", help="Check and list the cases.")] = False,
) -> None:
    """Run scenarios in parallel, and write an index, JUnit XML and a Markdown summary.

    Exit status: 0 passed, 1 a case did not, 2 bad input, 3 the machine failed.
    """
    from cranelab.studies.suite import running
    from cranelab.studies.suite.collecting import Selection, collect

    changes = batches.with_seeds(overrides, seeds)
    if seed is not None and seeds is not None:
        raise InputError("give --seed or --seeds, not both")
    if seed is not None:
        changes += [f"seeds=[{seed}]", "expect.rates={}", "expect.percentiles={}"]
    selection = Selection(
        tags=tag or (), skip_tags=skip_tag or (), matching=matching or (), shard=shard
    )
    if only_list:
        entries, skipped, _ = collect(paths, changes, selection)
        for entry in entries:
            plan = entry.case.plan
            say(f"{entry.id} ×{len(entry.seeds)} [{', '.join(plan.tags)}] {plan.description}")
        _list_skipped(skipped)
        return
    with stages() as on_progress:
        summary, folder = running.run_suite(
            paths,
            changes,
            selection=selection,
            workers=batches.workers(jobs, scheduler, stall_timeout_s, renderer),
            out=out,
            junit=junit,
            videos=videos,
            on_progress=on_progress,
        )
    console = plain_console()
    for case in summary.green[:_MAX_SHOWN]:
        line = printable(f"{case.id}{' (ideal sensor)' if case.ideal else ''}: {case.headline}")
        console.print(Text("passed", "green"), line, soft_wrap=True)
    _list_skipped(summary.skipped)
    for case in summary.red[:_MAX_SHOWN]:
        console.print(Text(f"\n{case.status.upper()}", "bold red"), printable(case.id))
        say(case.explanation(runs=3))
    verdict = Text("\nPASSED", "bold green") if summary.passed else Text("\nFAILED", "bold red")
    console.print(verdict, summary.headline, soft_wrap=True)
    if seed is not None:
        say("This is one seed, so no rate or percentile was judged.")
    say(str(folder / running.INDEX))
    outcomes = (outcome for case in summary.cases for outcome in case.outcomes)
    raise batches.exit_for(outcomes, passed=summary.passed)


def _list_skipped(cases: Sequence["SkippedCase"]) -> None:
    for case in cases:
        say(Text("skipped ", "yellow"), f"{case.id}: {case.reason}")


def init(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="For the cases.")] = Path("suite"),
    ci: Annotated[
        Literal["github", "gitlab", "none"],
        typer.Option(case_sensitive=False, help="Also write this service's pipeline."),
    ] = "github",
) -> None:
    """Write a small suite that passes, and a CI pipeline that runs it on every commit."""
    import shlex

    from cranelab.studies.suite.scaffold import scaffold

    for path in scaffold(folder, ci):
        say(str(path))
    say(f"\nRun it with: cranelab suite {shlex.quote(str(folder))}")
    if ci != "none":
        say("In the CI's settings, set the variable CRANELAB_SOURCE to git+URL@COMMIT of cranelab.")
