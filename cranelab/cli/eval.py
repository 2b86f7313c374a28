"""`cranelab eval`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Column, Table

from cranelab.cli.detectors import (
    Dehaze,
    DetectorName,
    Subject,
    Threads,
    counted,
    detector_options,
    finish,
    progress_bar,
)
from cranelab.cli.terminal import say
from cranelab.core.text import listed, printable

if TYPE_CHECKING:
    from cranelab.learning.evaluation import Evaluation

_COLUMNS = (  # key, heading, decimals
    ("images", "images", 0),
    ("ap50", "AP50", 3),
    ("precision", "precision", 3),
    ("recall", "recall", 3),
    ("mean_iou", "IoU", 2),
    ("centre_error_px", "centre px", 2),
    ("ms_per_image", "ms", 1),
)


def evaluate(
    subject: Subject,
    labels: Annotated[
        Path, typer.Argument(metavar="LABELS", help="A COCO, YOLO, VOC or CVAT file or folder.")
    ],
    detector: DetectorName = None,
    threads: Threads = None,
    iou: Annotated[float, typer.Option(metavar="X", help="The least overlap of a hit.")] = 0.5,
    dehaze: Dehaze = False,
    category: Annotated[
        str | None, typer.Option(metavar="C", help="The class that marks the subject.")
    ] = None,
    images: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The images, if not near the labels.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.json", help="A new file.", show_default="eval.json")
    ] = None,
) -> None:
    """Score a detector against labels, and write its figures with a page beside them.

    Exit status: 0 done, 2 bad input or an unreadable image, 3 the machine failed.
    """
    options = detector_options(subject, detector, dehaze)
    from cranelab.learning.eval_page.page import write_evaluation
    from cranelab.learning.evaluation import evaluate_holes, evaluate_people
    from cranelab.learning.outputs import new_files

    with new_files(out, "eval", ".html") as written, progress_bar("Evaluating") as on_progress:
        evaluation = (evaluate_holes if subject == "holes" else evaluate_people)(
            labels,
            threads=threads,
            iou=iou,
            category=category,
            images=images,
            on_progress=on_progress,
            **options,
        )
        write_evaluation(evaluation, *written)
    _summarise(evaluation)
    finish(written, evaluation.problems)


def _labels_read(evaluation: "Evaluation") -> str:
    said = f"The class is {evaluation.category}" if evaluation.category else "No class has a box"
    if count := sum(label.ignore for trial in evaluation.trials for label in trial.image.labels):
        said += f", with {counted(count, 'ignore region')}"
    if others := [f"{name} ({count})" for name, count in evaluation.other_classes.items()]:
        said += f". Left out: {listed(others)}"
    return f"{said}."


def _summarise(evaluation: "Evaluation") -> None:
    scores = evaluation.overall.scores
    say(
        f"Found {scores.found} of {scores.labels} {evaluation.subject} at threshold "
        f"{evaluation.threshold:.3g} and IoU {evaluation.iou:g}; false hits: {scores.false_hits}."
    )
    say(printable(_labels_read(evaluation)), "")
    headings = (Column(heading, justify="right") for _, heading, _ in _COLUMNS)
    table = Table("", *headings, box=None, header_style="dim")
    for name, group in [("all images", evaluation.overall), *evaluation.conditions.items()]:
        figures = group.as_json()
        cells = (
            "-" if figures[key] is None else f"{figures[key]:.{decimals}f}"
            for key, _, decimals in _COLUMNS
        )
        table.add_row(printable(name), *cells)
    say(table, "")
