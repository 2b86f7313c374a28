"""A sweep's heat maps, as a picture and on a page."""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

import numpy as np

from cranelab.core.crane import PICK_TOLERANCE_M
from cranelab.core.text import printable
from cranelab.results.templates import page_template
from cranelab.scenarios.case import Case
from cranelab.studies.batch.job import Record
from cranelab.studies.suite.rates import in_words
from cranelab.studies.sweep.envelope import Cell, Envelope

_BAD_TO_GOOD = ((230, 112, 74), (250, 236, 190), (92, 166, 208))  # clear with any colour vision
_NO_VALUE = "#eceff2"


class _Paint(NamedTuple):
    text: str
    colour: str
    hint: str


def envelope_svg(envelope: Envelope, *, ideal: bool) -> str:
    template = page_template(__package__, "envelope.svg.jinja", printable=printable)
    measures = (("Runs that passed", _success), ("Median corner error, mm", _error))
    return template.render(maps=list(envelope.maps()), measures=measures, ideal=ideal)


def sweep_html(
    name: str,
    case: Case,
    overrides: Sequence[str],
    envelope: Envelope,
    svg: str,
    errors: Sequence[Record],
) -> str:
    return page_template(__package__).render(
        name=name, case=case, overrides=overrides, envelope=envelope, svg=svg, errors=errors
    )


def _success(cell: Cell) -> _Paint:
    total = cell.outcomes.total()
    outcomes = ", ".join(f"{count} {name}" for name, count in cell.outcomes.most_common())
    share = cell.passed / total
    percent = min(max(round(100 * share), cell.passed > 0), 99 + (cell.passed == total))
    mishap = "✕" if cell.outcomes["collision"] else "•" if cell.outcomes["missed"] else ""
    hint = f"{in_words(cell.passed, total)}\n{outcomes}"
    return _Paint(f"{percent}% {mishap}".strip(), _colour(share), hint)


def _error(cell: Cell) -> _Paint:
    if not cell.errors_mm:
        return _Paint("\N{EN DASH}", _NO_VALUE, "no run touched down")
    error_mm = median(cell.errors_mm)
    hint = f"the worst of {len(cell.errors_mm)} is {max(cell.errors_mm):.1f} mm"
    return _Paint(f"{error_mm:.1f}", _colour(1 - error_mm / (1000 * PICK_TOLERANCE_M)), hint)


def _colour(goodness: float) -> str:
    channels = (np.interp(goodness, (0, 0.5, 1), stops) for stops in np.transpose(_BAD_TO_GOOD))
    return "#" + "".join(f"{round(channel):02x}" for channel in channels)
