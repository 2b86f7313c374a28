"""`index.html`, with the failures first."""

from cranelab.results.folder import REPORT
from cranelab.results.templates import page_template
from cranelab.studies.batch.job import POSTER, VIDEO
from cranelab.studies.suite.summary import Summary

_MAX_IN_FULL, _MAX_ROWS = 200, 2000  # so that it opens at once


def index_html(summary: Summary) -> str:
    rest = summary.red[_MAX_IN_FULL:] + summary.green
    return page_template(__package__).render(
        summary=summary,
        in_full=summary.red[:_MAX_IN_FULL],
        rows=rest[:_MAX_ROWS],
        unlisted=len(rest[_MAX_ROWS:]),
        files={"report": REPORT, "video": VIDEO, "poster": POSTER},
    )
