"""`cranelab validate`."""

from pathlib import Path
from typing import Annotated

import typer
from rich.table import Table

from cranelab.cli.terminal import say


def validate(
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
) -> None:
    """Set the simulator beside closed forms and an independent model, on one page.

    Exit status: 0 all within tolerance, 1 not.
    """
    from cranelab.studies.validation import study

    groups = study.validate(out)
    table = Table("", "difference", "tolerance", "", box=None, header_style="dim")
    for group in groups:
        table.add_row(group.title, style="bold")
        for row in group.rows:
            figures = f"{row.error_pct:.3f}%", f"{row.tolerance_pct:g}%"
            table.add_row(f"  {row.case}", *figures, "pass" if row.passed else "FAIL")
    passed = all(row.passed for group in groups for row in group.rows)
    say(table, "")
    verdict = "PASSED" if passed else "FAILED"
    say(f"{verdict}: see {out / study.PAGE}")
    if not passed:
        raise typer.Exit(1)
