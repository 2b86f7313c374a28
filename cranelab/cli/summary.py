"""A verdict, or a table of findings, on the terminal."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rich.table import Table
from rich.text import Text

from cranelab.cli.terminal import plain_console
from cranelab.core.text import printable

if TYPE_CHECKING:
    from cranelab.hil.findings import Finding
    from cranelab.results.result import Result

_NOTABLE_S = 1.0  # every run waits a moment for its first frames
_STYLES = {"PASSED": "bold green", "FAILED": "bold red", "NO VERDICT": "bold yellow"}


def summarise(result: "Result", folder: Path) -> None:
    from cranelab.results.result import figure

    scenario, rig, console = result.scenario, result.rig, plain_console()
    verdict = Text(result.verdict, _STYLES[result.verdict])
    console.print(verdict, f"{printable(scenario.name)}, seed {scenario.seed}", soft_wrap=True)
    reason = printable(result.reason, lines=True)
    console.print(f"{result.outcome}: {reason}", soft_wrap=True)
    if scenario.perception.is_ideal:
        console.print("Ideal sensor: the loop was fed from truth, not pixels.", style="yellow")

    def named(name: str) -> str:
        return f"{name} (estimate)" if rig and name in rig.estimated else name

    table = Table("", "value", "expected", "margin", "", box=None, header_style="dim")
    for check in result.checks:
        margin = "" if check.margin is None else figure(check.margin, "+")
        mark = Text("ok", "green") if check.passed else Text("FAILED", "bold red")
        table.add_row(named(check.name), figure(check.value), check.wanted, margin, mark)
    checked = {check.name for check in result.checks}
    for name, value in result.metrics.items():
        if name not in checked and value is not None:
            table.add_row(named(name), figure(value))
    console.print("", table, "", sep="")
    if (delays := _delays(result)).rows:
        console.print(delays, "", sep="")
    if rig and rig.lateness:
        late = f"{rig.lateness.p99_ms:g} ms late at p99, and {rig.lateness.most_ms:g} ms at worst"
        console.print(f"Ran {result.duration_s:.1f} s. The command cycle was {late}.")
    else:
        console.print(
            f"Simulated {result.duration_s:g} s at {result.realtime_factor:.1f}x real time."
        )
    for path in sorted(folder.iterdir(), reverse=True):
        console.print(printable(str(path)), soft_wrap=True)


def _delays(result: "Result") -> Table:
    """Every abort, stop and fault, and the waits that lasted."""
    from cranelab.core.reasons import Severity
    from cranelab.results.delays import delays

    table = Table("", "times", "for", "reason, as it last began", box=None, header_style="dim")
    for delay in delays(result):
        severity = delay.code.severity
        if delay.total_s >= _NOTABLE_S or severity not in (Severity.INFO, Severity.WAIT):
            text = Text(printable(delay.last.partition("\n")[0]))
            table.add_row(severity, str(delay.count), f"{delay.total_s:.1f} s", text)
    for column in table.columns[:-1]:
        column.no_wrap = True
    return table


def tabulate(findings: Sequence["Finding"]) -> None:
    table = Table("", "", "found", box=None, header_style="dim")
    table.columns[1].no_wrap, table.columns[2].overflow = True, "fold"
    for part, found, fix, _ in findings:
        text = Text(printable(found, lines=True))
        if fix:
            text.append(f"\n→ {printable(fix)}", "yellow")
        table.add_row(
            Text("FIX", "bold red") if fix else Text("ok", "green"), printable(part), text
        )
    plain_console().print(table)
