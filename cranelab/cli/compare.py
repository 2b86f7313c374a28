"""`cranelab compare`."""

from pathlib import Path
from typing import Annotated

import typer
from rich.table import Table
from rich.text import Text

from cranelab.cli.terminal import say
from cranelab.core.text import printable

_MAX_NAMED = 10
_STYLES = {"worse": "bold red", "better": "green"}


def compare(
    before: Annotated[Path, typer.Argument(metavar="A", help="The baseline's results.")],
    after: Annotated[Path, typer.Argument(metavar="B", help="The new build's.")],
    alpha: Annotated[float, typer.Option(help="The chance of a false alarm.")] = 0.04,
    tolerance: Annotated[
        float, typer.Option(metavar="PERCENT", help="A metric may worsen by this much.")
    ] = 1.0,
    allow_missing: Annotated[
        bool, typer.Option("--allow-missing", help="B may lack runs that A has.")
    ] = False,
    allow_chance: Annotated[
        bool,
        typer.Option(
            "--allow-chance",
            help="Accept more collisions, misses or missed intrusions, if chance explains them.",
        ),
    ] = False,
    pair: Annotated[
        list[str] | None,
        typer.Option(metavar="A_NAME=B_NAME", help="Pair cases that differ in name. Repeatable."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.json", help="A new file, for every test.")
    ] = None,
) -> None:
    """Pair two folders of results by seed, and fail if B is worse.

    Exit status: 0 not worse, 1 worse, 2 bad input.
    """
    from cranelab.results import folder as folders
    from cranelab.results.result import figure
    from cranelab.studies.comparison import statistics

    strictness = statistics.Strictness(
        alpha=alpha,
        tolerance=tolerance / 100,
        allow_missing=allow_missing,
        allow_chance=allow_chance,
    )
    found = statistics.compare(before, after, strictness, pair or ())
    if out:
        with folders.writing(out):
            folders.write_new(out, found.model_dump_json(indent=1) + "\n")
    table = Table("", "", "pairs", "mean of A", "of B", "p", "", box=None, header_style="dim")
    for one in found.differences:
        if one.case == found.differences[0].case or one.verdict in _STYLES:
            chance = "" if one.verdict in ("same", "too few") else f"{one.p_value:.2g}"
            figures = (str(one.pairs), figure(one.before), figure(one.after), chance)
            verdict = Text(one.verdict, _STYLES.get(one.verdict, ""))
            table.add_row(printable(one.case), one.measure, *figures, verdict)
    if found.differences:
        say(table)
    for label, names in (
        ("Paired", [f"{old} of A with {new} of B" for new, old in found.paired_names.items()]),
        ("Broken in B", found.broken),
        ("Left to chance" if allow_chance else "Worse by their count", found.setbacks),
        ("Passed in A and not in B", found.newly_failed),
        ("Only in A", [f"{case} ({count})" for case, count in found.only_before.items()]),
        ("Only in B", [f"{case} ({count})" for case, count in found.only_after.items()]),
    ):
        if names:
            more = f"; and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
            say(f"{label}: {'; '.join(names[:_MAX_NAMED])}{more}")
    verdict = Text("WORSE", "bold red") if found.worse else Text("NOT WORSE", "bold green")
    say(verdict, f" over {found.pairs} pairs of runs")
    raise typer.Exit(1 if found.worse else 0)
