"""`index.html`, with the failures first."""

from cranelab.results.folder import REPORT
from cranelab.results.templates import page_template
from cranelab.studies.batch.job import POSTER, VIDEO
from cranelab.studies.suite.summary import Summary

_MOST_IN_FULL, _MOST_ROWS = 200, 2000  # so that it opens at once


def index_html(summary: Summary) -> str:
    rest = summary.red[_MOST_IN_FULL:] + summary.green
    return page_template(__package__).render(
        summary=summary,
        in_full=summary.red[:_MOST_IN_FULL],
        rows=rest[:_MOST_ROWS],
        unlisted=len(rest[_MOST_ROWS:]),
        files={"report": REPORT, "video": VIDEO, "poster": POSTER},
    )
