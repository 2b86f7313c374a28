"""Measure a detector against labelled images, overall and in each condition."""

import math
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from cranelab.core.errors import InputError
from cranelab.learning.images import read_image
from cranelab.learning.labels import LabelledImage, load_labels
from cranelab.learning.opencv_threads import opencv_threads
from cranelab.learning.scoring import Match, Scores, match, summarise
from cranelab.perception.detectors import LoadedDetector, load_detector

FORMAT = 1


@dataclass(frozen=True, slots=True, kw_only=True)
class Trial:
    """What came of one image."""

    image: LabelledImage
    matches: list[Match]  # at the IoU that was asked for
    matches_50: list[Match]
    time_ms: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Figures:
    scores: Scores  # at the IoU that was asked for
    ap50: float
    ms_per_image: float

    def as_json(self) -> dict[str, float | None]:
        scores = self.scores
        figures = {
            "ap50": self.ap50,
            "ap": scores.ap,
            "precision": scores.precision,
            "recall": scores.recall,
            "ms_per_image": self.ms_per_image,
            "mean_iou": scores.mean_iou,
            "centre_error_px": scores.centre_error_px,
            "clean_share": scores.clean_share,
            "best_threshold": scores.best_threshold,
            "images": scores.images,
            "holes": scores.holes,
            "found": scores.found,
            "missed": scores.holes - scores.found,
            "false_hits": scores.false_hits,
        }
        return {name: None if math.isnan(value) else value for name, value in figures.items()}


@dataclass(frozen=True, slots=True, kw_only=True)
class Evaluation:
    labels: Path
    category: str | None
    detector: str
    model_sha256: str
    threshold: float
    iou: float
    dehaze: bool
    threads: int | None
    overall: Figures
    conditions: dict[str, Figures]
    problems: tuple[str, ...]  # each names an image that could not be read, and was left out
    trials: list[Trial] = field(repr=False)

    def as_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            **self.overall.as_json(),
            "conditions": {name: figures.as_json() for name, figures in self.conditions.items()},
            "problems": list(self.problems),
            "labels": str(self.labels),
            "category": self.category,
            "detector": self.detector,
            "model_sha256": self.model_sha256,
            "threshold": self.threshold,
            "iou": self.iou,
            "dehaze": self.dehaze,
            "threads": self.threads,
            "cranelab": version("cranelab"),
        }


def evaluate_holes(
    labels: Path | str,
    *,
    detector: str | Path = "yolo",
    threads: int | None = None,
    iou: float = 0.5,
    dehaze: bool = False,
    category: str | None = None,
    images: Path | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Evaluation:
    """Writes nothing. Raises `InputError` for bad labels, or if no image can be read."""
    if not 0 < iou <= 1:
        raise InputError(f"--iou must be over 0 and at most 1, not {iou:g}")
    labelled = load_labels(labels, category=category, images=images)
    loaded = load_detector(detector, min_score=-math.inf, threads=threads, dehaze=dehaze)
    trials: list[Trial] = []
    problems = []
    with opencv_threads(threads):
        for done, image in enumerate(labelled, 1):
            try:
                trials.append(_trial(image, loaded, iou, warm_up=not trials))
            except InputError as error:
                problems.append(str(error))
            on_progress(done, len(labelled))
    if not trials:
        raise InputError("\n".join(problems))
    by_condition: dict[str, list[Trial]] = {}
    for trial in trials:
        for condition in trial.image.conditions:
            by_condition.setdefault(condition, []).append(trial)
    return Evaluation(
        labels=Path(labels),
        category=category,
        detector=str(detector),
        model_sha256=loaded.model_sha256,
        threshold=loaded.threshold,
        iou=iou,
        dehaze=dehaze,
        threads=threads,
        overall=_figures(trials, loaded.threshold),
        conditions={
            name: _figures(by_condition[name], loaded.threshold) for name in sorted(by_condition)
        },
        problems=tuple(problems),
        trials=trials,
    )


def _trial(image: LabelledImage, loaded: LoadedDetector, iou: float, *, warm_up: bool) -> Trial:
    pixels = read_image(image.path)
    if warm_up:  # the first call allocates, and would spoil a small set's time
        loaded.detect(pixels, None)
    started_s = time.perf_counter()
    detections = loaded.detect(pixels, None)
    time_ms = 1000 * (time.perf_counter() - started_s)
    matches = match(image.labels, detections, iou)
    matches_50 = matches if iou == 0.5 else match(image.labels, detections, 0.5)
    return Trial(image=image, matches=matches, matches_50=matches_50, time_ms=time_ms)


def _figures(trials: Sequence[Trial], threshold: float) -> Figures:
    images = [trial.image for trial in trials]
    return Figures(
        scores=summarise(images, [trial.matches for trial in trials], threshold),
        ap50=summarise(images, [trial.matches_50 for trial in trials], threshold).ap,
        ms_per_image=statistics.fmean(trial.time_ms for trial in trials),
    )
