"""`cranelab replay`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table

from cranelab.cli.exit_watch import before_own_code
from cranelab.cli.options import Overrides
from cranelab.cli.terminal import plain_console, say

if TYPE_CHECKING:
    from cranelab.results.differences import Difference

_SPANS_SHOWN = 3


def replay(
    recording: Annotated[
        Path, typer.Argument(metavar="RECORDING", help="A run.mcap, or its folder.")
    ],
    overrides: Overrides = None,
    perception: Annotated[
        bool,
        typer.Option(
            "--perception", help="Search the frames again, as a change to perception does."
        ),
    ] = False,
    rig: Annotated[
        Path | None,
        typer.Option(metavar="RIG.yaml", help="Take this file's crane and calibrations."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Plot the old commands and the new.")
    ] = None,
) -> None:
    """Give a recording's inputs to today's code, and show where it answers otherwise.

    Exit status: 0 the same, 1 different, 2 bad input or a damaged recording.
    """
    if overrides:  # which alone can name code to run
        before_own_code()
    from cranelab.runtime import replay as replaying

    try:
        ticks, differences = replaying.replay(
            recording, overrides or (), perception=perception, rig=rig, out=out
        )
    except replaying.PartialReplay as partial:
        if partial.differences:
            _show(partial.ticks, partial.differences)
        raise
    if differences:
        _show(ticks, differences)
        raise typer.Exit(1)
    say(f"IDENTICAL: all {ticks} ticks give the same commands.")


def _show(ticks: int, differences: Sequence["Difference"]) -> None:
    console = plain_console()
    console.print(f"DIFFERENT, from {differences[0].spans_s[0][0]:.2f} s of {ticks} ticks.")
    table = Table("", "ticks", "when, s", "largest", "at first", box=None, header_style="dim")
    for one in differences:
        spans = [f"{from_s:.2f} to {to_s:.2f}" for from_s, to_s in one.spans_s[:_SPANS_SHOWN]]
        when = ", ".join([*spans, "…"] if len(one.spans_s) > _SPANS_SHOWN else spans)
        largest = "" if one.largest is None else f"{one.largest:.3g} {one.unit}"
        table.add_row(one.signal, str(one.ticks), when, largest, one.first)
    console.print("", table, "", sep="")
    console.print("The recorded crane did not answer the new commands, so they claim no landing.")
