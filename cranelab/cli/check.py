"""`cranelab check`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from cranelab.cli.operator import commentary, enter_key
from cranelab.cli.options import Here, Overrides
from cranelab.cli.summary import tabulate
from cranelab.core.errors import InputError, MachineError
from cranelab.core.text import printable


def check(
    rig: Annotated[Path, typer.Argument(metavar="RIG", help="The rig file.")],
    scenario: Annotated[
        str, typer.Option("--scenario", metavar="SCENARIO", help="For the yard and the zones.")
    ] = "pick",
    overrides: Overrides = None,
    here: Here = False,
    arm: Annotated[bool, typer.Option("--arm", help="Move --axis by 0.1 m, or 0.5°.")] = False,
    axis: Annotated[
        Literal["trolley", "gantry", "skew", "hoist"] | None,
        typer.Option(case_sensitive=False, help="The one to move."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For the motion's recording.")
    ] = None,
) -> None:
    """Look at a rig's links, drives and cameras, and say what to fix. Only --arm moves anything.

    Exit status: 0 nothing to fix, 2 bad input, 3 something to fix.
    """
    from cranelab.runtime.live import checking

    if arm != (axis is not None) or (out and not arm):
        raise InputError("for the first motion, give both --arm and --axis NAME")
    if axis is None:
        findings = checking.check(rig, scenario, overrides or (), here=here)
        tabulate(findings)
    else:
        findings, recording = checking.first_motion(
            rig,
            axis,
            scenario,
            overrides or (),
            out=out,
            on_progress=commentary(),
            acknowledge=enter_key(),
        )
        tabulate(findings)
        typer.echo(printable(str(recording)))
    if count := sum(bool(finding.fix) for finding in findings):
        raise MachineError(f"{count} of {len(findings)} to fix")
    typer.echo("Nothing to fix." if axis else "Nothing to fix. Nothing was written to the rig.")
