"""`validate`: every comparison, on one page."""

from importlib.metadata import version
from pathlib import Path

from plotly.offline import get_plotlyjs

from cranelab.results import folder as folders
from cranelab.results.templates import page_template
from cranelab.studies import charts
from cranelab.studies.validation import peer
from cranelab.studies.validation.closed_forms import closed_forms
from cranelab.studies.validation.moves import against_peer, convergence
from cranelab.studies.validation.rows import Group

PAGE = "validation.html"


def validate(out: str | Path) -> list[Group]:
    """Do what `cranelab validate` does. Raises `InputError` or `MachineError`."""
    out = Path(out)
    folders.refuse_if_used(out)
    peer.version()  # so that it fails before the work, if it is going to
    groups = [against_peer(), convergence(), *closed_forms()]
    rows = [row for group in groups for row in group.rows]
    page = page_template(__package__, chart=charts.over_time).render(
        groups=groups,
        count=len(rows),
        failed=sum(not row.passed for row in rows),
        versions={name: version(name) for name in ("cranelab", "pybullet", "cranebench")},
        plotly=get_plotlyjs(),
    )
    with folders.writing(out):
        out.mkdir(parents=True, exist_ok=True)
        folders.write_new(out / PAGE, page)
    return groups
