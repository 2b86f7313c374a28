"""`cranelab export`."""

from pathlib import Path
from typing import Annotated

import typer

from cranelab.cli.terminal import say


def export(
    recording: Annotated[
        Path, typer.Argument(metavar="RECORDING", help="A run.mcap, or its folder.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A new .csv or .mcap file.")],
) -> None:
    """Write a recording's signals as CSV, or what is left of a damaged one as a whole MCAP file.

    Exit status: 0 written, 2 bad input or a CSV of a damaged recording.
    """
    from cranelab.results import export as exporting

    if out.suffix.lower() != ".mcap":
        say(f"{exporting.export(recording, out)} rows in {out}")
        return
    ticks, damage = exporting.export_whole(recording, out)
    if damage:
        say(damage)
    say(f"{ticks} ticks in {out}")
