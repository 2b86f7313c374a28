"""`fit`: from a log's file to a crane file and a page."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

from plotly.offline import get_plotlyjs

from cranelab.core.errors import InputError
from cranelab.results import folder as folders
from cranelab.results.recording import Recording
from cranelab.results.templates import page_template
from cranelab.scenarios import load_scenario
from cranelab.scenarios.crane import Crane
from cranelab.scenarios.document import as_yaml
from cranelab.scenarios.loading import changed_scenario
from cranelab.studies import charts
from cranelab.studies.fit.findings import Comparison
from cranelab.studies.fit.fitting import Fit, crane_section, fit_log
from cranelab.studies.fit.from_csv import read_csv
from cranelab.studies.fit.from_recording import read_recording

CRANE, PAGE = "crane.yaml", "fit.html"


def fit(
    log: str | Path,
    out: str | Path,
    *,
    scenario: str | Path | None = None,
    overrides: Sequence[str] = (),
    rope_m: float | None = None,
) -> Fit:
    """Do what `cranelab fit` does. Raises `InputError`, also if the log shows nothing.

    The drives' limits are `scenario`'s: by default a recording's own, or else the built-in pick's.
    """
    log, out = Path(log), Path(out)
    folders.refuse_if_used(out)
    if log.is_dir() or log.suffix.lower() == ".mcap":
        if rope_m is not None:
            raise InputError(f"{log}: a recording has its own rope lengths, so leave out --rope-m")
        recording = Recording(folders.recording_at(log))
        stated = (
            load_scenario(scenario, overrides)
            if scenario
            else changed_scenario(recording.scenario, overrides)
        )
        signals = read_recording(recording)
    else:
        stated = load_scenario(scenario or "pick", overrides)
        signals = read_csv(log, rope_m)
    found = fit_log(signals, stated.crane)
    if not found.findings:
        reasons = [*(f"{one.what}: {one.why}" for one in found.omissions), *signals.notes]
        raise InputError("\n  ".join([f"{log}: nothing can be fitted", *reasons]))
    crane_yaml = as_yaml(
        {"format": 1, "crane": crane_section(_premises(stated.crane) | found.values)}
    )
    page = page_template(__package__, chart=_chart).render(
        name=log.name, fit=found, crane_yaml=crane_yaml, plotly=get_plotlyjs()
    )
    with folders.writing(out):
        out.mkdir(parents=True, exist_ok=True)
        folders.write_new(out / CRANE, crane_yaml)
        folders.write_new(out / PAGE, page)
    return found


def _premises(crane: Crane) -> dict[str, Any]:
    """The preset and limits that were assumed, since a lag holds only with those."""
    keys: dict[str, Any] = {} if crane.preset == Crane().preset else {"preset": crane.preset}
    usual, stated = Crane.model_validate(keys).model_dump(), crane.model_dump()
    limits = product(("trolley", "gantry"), ("speed_mps", "accel_mps2", "jerk_mps3"))
    return keys | {
        f"{axis}.{key}": stated[axis][key]
        for axis, key in limits
        if stated[axis][key] != usual[axis][key]
    }


def _chart(comparison: Comparison) -> str:
    time_s, measured = comparison.measured
    lines = [
        charts.Line("measured", time_s, measured, "measured"),
        charts.Line("model", time_s, comparison.modelled, "model"),
        charts.Line("measured − model", time_s, measured - comparison.modelled, "difference"),
    ]
    if comparison.command:
        lines.insert(0, charts.Line("command", *comparison.command, "input"))
    return charts.over_time(lines, comparison.unit)
