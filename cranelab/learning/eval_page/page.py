"""Everything that the page shows is gathered here, and laid out by page.html.jinja."""

import base64
import html
import json
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from plotly.offline import get_plotlyjs

from cranelab.learning.eval_page.mistakes import close_view, worst_false_hits, worst_misses
from cranelab.learning.evaluation import Evaluation
from cranelab.learning.scoring import Curve
from cranelab.results.templates import page_template

_MAX_POINTS = 500  # in one curve
_MAX_CONDITION_CURVES = 24


def write_evaluation(evaluation: Evaluation, figures: Path, page: Path) -> None:
    figures.write_text(json.dumps(evaluation.as_json(), indent=2, allow_nan=False) + "\n", "utf-8")
    # A file's name need not be valid Unicode.
    page.write_text(page_html(evaluation), "utf-8", errors="replace")


def page_html(evaluation: Evaluation) -> str:
    template = page_template(
        __package__,
        fixed=lambda value, decimals: "\N{EN DASH}" if value is None else f"{value:.{decimals}f}",
        view=lambda mistake: base64.b64encode(close_view(mistake, evaluation)).decode(),
    )
    groups = [("all images", evaluation.overall), *evaluation.conditions.items()]
    drawn = groups[: 1 + _MAX_CONDITION_CURVES]
    here, report = files(__package__), files("cranelab.results") / "report"
    return template.render(
        evaluation=evaluation,
        overall=evaluation.overall.as_json(),
        rows=[(name, figures.as_json()) for name, figures in groups],
        misses=worst_misses(evaluation),
        false_hits=worst_false_hits(evaluation),
        data={
            "curves": [_curve(name, its.scores.curve) for name, its in drawn],
            "paper_curves": [_curve(name, it.by_paper.curve) for name, it in drawn if it.by_paper],
            "threshold": evaluation.threshold,
            "at_threshold": evaluation.overall.as_json(),
        },
        css="".join((folder / "page.css").read_text("utf-8") for folder in (report, here)),
        script=(here / "page.js").read_text("utf-8"),
        plotly=get_plotlyjs(),
    )


def _curve(name: str, curve: Curve) -> dict[str, Any]:
    count = len(curve.thresholds)
    # Weak false hits make up most points, so half are spent evenly along the recall.
    evenly = np.linspace(0, count - 1, min(count, _MAX_POINTS // 2)).round().astype(int)
    by_recall = np.searchsorted(curve.recall, np.linspace(0, 1, _MAX_POINTS // 2))
    kept = np.union1d(evenly, by_recall[by_recall < count])
    return {
        "name": html.escape(name, quote=False),  # Plotly reads tags in a legend
        "thresholds": curve.thresholds[kept].tolist(),
        "precision": curve.precision[kept].round(4).tolist(),
        "recall": curve.recall[kept].round(4).tolist(),
        "f1": curve.f1[kept].round(4).tolist(),
    }
