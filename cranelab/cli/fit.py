"""`cranelab fit`."""

from pathlib import Path
from typing import Annotated

import typer
from rich.table import Table

from cranelab.cli.options import Overrides
from cranelab.cli.terminal import say
from cranelab.core.text import printable


def fit(
    log: Annotated[
        Path, typer.Argument(metavar="LOG", help="A run.mcap, its folder, or a CSV file.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    rope_m: Annotated[
        float | None,
        typer.Option(metavar="M", help="The hoist's reading, for a CSV without rope_length_m."),
    ] = None,
    scenario: Annotated[
        str | None,
        typer.Option("--scenario", metavar="SCENARIO", help="Take the drives' limits from this."),
    ] = None,
    overrides: Overrides = None,
) -> None:
    """Fit rope offset, damping, and drive lag and delay to a log, and write a crane file.

    A CSV has time_s and rope_length_m, and for the trolley, the gantry or both, columns such as
    trolley_position_m, trolley_command_mps, and trolley_sway_m or trolley_sway_deg. A heading
    may end in another unit, as trolley_position_mm does.
    """
    from cranelab.studies.fit import study

    found = study.fit(log, out, scenario=scenario, overrides=overrides or (), rope_m=rope_m)
    table = Table("", "value", "standard error", box=None, header_style="dim")
    for finding in found.findings:
        table.add_row(f"crane.{finding.key}", *finding.texts)
    say(table, "")
    omissions = [f"Left out: {one.what}: {one.why}." for one in found.omissions]
    for line in (*found.notes, *omissions, f"Wrote {out / study.CRANE} and {out / study.PAGE}"):
        say(printable(line))
