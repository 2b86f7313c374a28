"""The worst misses and false hits, each with a close view."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from cranelab.core.signals import Box
from cranelab.learning import drawing
from cranelab.learning.evaluation import Evaluation, Trial
from cranelab.learning.images import read_image

MAX_SHOWN = 24
_VIEW_PX = 256
_BEYOND_THE_IMAGE = (225, 230, 235)
_VIEW_BOXES = {"holes": 3.5, "people": 1.6}  # the view's side, in lengths of the box


@dataclass(frozen=True, slots=True, kw_only=True)
class Mistake:
    trial: Trial
    box: Box
    score: float | None  # None for a label that no detection matched, however weak
    iou: float = 0.0


def worst_misses(evaluation: Evaluation) -> list[Mistake]:
    """Those never seen come first, the largest ahead, and then those scored lowest."""

    def rank(miss: Mistake) -> tuple[float, float]:
        area_px2 = miss.box.width_px * miss.box.height_px
        return -math.inf if miss.score is None else miss.score, -area_px2

    misses = (miss for trial in evaluation.trials for miss in _misses(trial, evaluation.threshold))
    return heapq.nsmallest(MAX_SHOWN, misses, key=rank)


def _misses(trial: Trial, threshold: float) -> Iterator[Mistake]:
    scores = {each.label_index: each.detection.score for each in trial.matches}
    for index, label in enumerate(trial.image.labels):
        if not label.ignore and scores.get(index, -math.inf) < threshold:
            yield Mistake(trial=trial, box=label.box, score=scores.get(index))


def worst_false_hits(evaluation: Evaluation) -> list[Mistake]:
    """The most confident come first."""
    hits = (
        Mistake(trial=trial, box=each.detection.box, score=each.detection.score, iou=each.iou)
        for trial in evaluation.trials
        for each in trial.matches
        if each.label_index is None and each.detection.score >= evaluation.threshold
    )
    return heapq.nlargest(MAX_SHOWN, hits, key=lambda hit: hit.score or 0.0)


def close_view(mistake: Mistake, evaluation: Evaluation) -> bytes:
    """A JPEG. The image is read again, so that an evaluation need keep no pixels."""
    box, trial = mistake.box, mistake.trial
    zoom = _VIEW_PX / (_VIEW_BOXES[evaluation.subject] * max(box.width_px, box.height_px, 16))
    left_px = _VIEW_PX / 2 - zoom * (box.x_px + box.width_px / 2)
    top_px = _VIEW_PX / 2 - zoom * (box.y_px + box.height_px / 2)
    half_px = (zoom - 1) / 2  # OpenCV counts from pixels' centres, and boxes from their corners
    warp = np.array([[zoom, 0, left_px + half_px], [0, zoom, top_px + half_px]])
    image = read_image(trial.image.path)
    warped = cv2.warpAffine(image, warp, (_VIEW_PX, _VIEW_PX), borderValue=_BEYOND_THE_IMAGE)
    view = np.asarray(warped, np.uint8)
    boxes = [
        (label.box, drawing.AMBER if label.ignore else drawing.BLUE) for label in trial.image.labels
    ] + [
        (each.detection.box, drawing.RED if each.label_index is None else drawing.GREEN)
        for each in trial.matches
        if each.detection.score >= evaluation.threshold
    ]
    for (x_px, y_px, width_px, height_px), colour in boxes:
        moved = Box(zoom * x_px + left_px, zoom * y_px + top_px, zoom * width_px, zoom * height_px)
        drawing.outline(view, moved, colour, 2)
    return drawing.jpeg(view)
