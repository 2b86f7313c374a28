"""`cranelab export`."""

from pathlib import Path
from typing import Annotated

import typer

from cranelab.cli.terminal import say


def export(
    recording: Annotated[
        Path, typer.Argument(metavar="RECORDING", help="A run.mcap, or its folder.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE.csv", help="A new file.")],
) -> None:
    """Write a recording's signals as CSV, a row for each tick."""
    from cranelab.results import export as exporting

    rows = exporting.export(recording, out)
    say(f"{rows} rows in {out}")
