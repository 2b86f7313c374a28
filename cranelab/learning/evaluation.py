"""Measure a detector against labelled images, overall and in each condition."""

import math
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from cranelab.core.errors import InputError
from cranelab.core.signals import Detection
from cranelab.learning.images import read_image
from cranelab.learning.labels import LabelledImage, Subject, load_label_set
from cranelab.learning.opencv_threads import opencv_threads
from cranelab.learning.people import measures
from cranelab.learning.scoring import MAX_DETECTIONS, Match, Scores, match, summarise
from cranelab.perception.registry import DEFAULTS, LoadedDetector, load_detector

FORMAT = 1

OnProgress = Callable[[int, int], None]


@dataclass(frozen=True, slots=True, kw_only=True)
class Trial:
    """What came of one image."""

    image: LabelledImage
    detections: list[Detection]
    matches: list[Match]  # at the IoU that was asked for
    matches_50: list[Match]
    time_ms: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Figures:
    subject: Subject
    scores: Scores  # at the IoU that was asked for
    ap50: float
    ms_per_image: float
    by_paper: measures.PaperScores | None = None  # for people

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
            self.subject: scores.labels,
            "found": scores.found,
            "missed": scores.labels - scores.found,
            "false_hits": scores.false_hits,
        } | (self.by_paper.as_json() if self.by_paper else {})
        return {name: None if math.isnan(value) else value for name, value in figures.items()}


@dataclass(frozen=True, slots=True, kw_only=True)
class Evaluation:
    subject: Subject
    labels: Path
    category: str | None  # the class that was scored
    other_classes: dict[str, int]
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
            "subject": self.subject,
            **self.overall.as_json(),
            "conditions": {name: figures.as_json() for name, figures in self.conditions.items()},
            "problems": list(self.problems),
            "labels": str(self.labels),
            "category": self.category,
            "other_classes": self.other_classes,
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
    detector: str | Path = DEFAULTS["holes"],
    threads: int | None = None,
    iou: float = 0.5,
    dehaze: bool = False,
    category: str | None = None,
    images: Path | None = None,
    on_progress: OnProgress = lambda done, total: None,
) -> Evaluation:
    """Writes nothing. Raises `InputError` for bad labels, or if no image can be read."""
    request = _Request("holes", Path(labels), category, images, str(detector), threads, iou, dehaze)
    load = partial(
        load_detector, detector, "holes", min_score=-math.inf, threads=threads, dehaze=dehaze
    )
    return _evaluate(request, load, on_progress)


def evaluate_people(
    labels: Path | str,
    *,
    detector: str | Path = DEFAULTS["people"],
    threads: int | None = None,
    iou: float = 0.5,
    category: str | None = None,
    images: Path | None = None,
    on_progress: OnProgress = lambda done, total: None,
) -> Evaluation:
    """As `evaluate_holes`, with every box set to a width of 0.41 of its height."""
    request = _Request("people", Path(labels), category, images, str(detector), threads, iou, False)
    load = partial(load_detector, detector, "people", min_score=-math.inf, threads=threads)
    return _evaluate(request, load, on_progress)


class _Request(NamedTuple):
    subject: Subject
    labels: Path
    category: str | None
    images: Path | None
    detector: str
    threads: int | None
    iou: float
    dehaze: bool


def _evaluate(
    request: _Request, load: Callable[[], LoadedDetector], on_progress: OnProgress
) -> Evaluation:
    subject, labels, category, images, detector, threads, iou, dehaze = request
    if not 0 < iou <= 1:
        raise InputError(f"--iou must be over 0 and at most 1, not {iou:g}")
    label_set = load_label_set(labels, subject, category, images)
    labelled = label_set.images
    loaded = load()
    trials: list[Trial] = []
    problems = []
    with opencv_threads(threads):
        for done, image in enumerate(labelled, 1):
            try:
                found, time_ms = _timed(image, loaded, warm_up=not trials)
                trials.append(match_image(subject, image, found, iou=iou, time_ms=time_ms))
            except InputError as error:
                problems.append(str(error))
            on_progress(done, len(labelled))
    if not trials:
        raise InputError("\n".join(problems))
    return Evaluation(
        subject=subject,
        labels=labels,
        category=label_set.category,
        other_classes=label_set.left_out,
        detector=detector,
        model_sha256=loaded.model_sha256,
        threshold=loaded.threshold,
        iou=iou,
        dehaze=dehaze,
        threads=threads,
        overall=figures_of(subject, trials, loaded.threshold),
        conditions=figures_by_condition(subject, trials, loaded.threshold),
        problems=tuple(problems),
        trials=trials,
    )


def _timed(
    image: LabelledImage, loaded: LoadedDetector, *, warm_up: bool
) -> tuple[list[Detection], float]:
    pixels = read_image(image.path)
    if warm_up:  # the first call allocates, and would spoil a small set's time
        loaded.detect(pixels, None)
    started_s = time.perf_counter()
    detections = loaded.detect(pixels, None)
    return detections, 1000 * (time.perf_counter() - started_s)


def match_image(
    subject: Subject,
    image: LabelledImage,
    detections: Sequence[Detection],
    *,
    iou: float = 0.5,
    time_ms: float = math.nan,
) -> Trial:
    best = sorted(detections, key=lambda detection: -detection.score)[:MAX_DETECTIONS]
    if subject == "people":
        image, best = measures.at_usual_aspect(image, best)
    matches = match(image.labels, best, iou)
    matches_50 = matches if iou == 0.5 else match(image.labels, best, 0.5)
    return Trial(
        image=image, detections=best, matches=matches, matches_50=matches_50, time_ms=time_ms
    )


def figures_of(subject: Subject, trials: Sequence[Trial], threshold: float) -> Figures:
    images, matches = [trial.image for trial in trials], [trial.matches for trial in trials]
    found = [trial.detections for trial in trials]
    return Figures(
        subject=subject,
        scores=summarise(images, matches, threshold),
        ap50=summarise(images, [trial.matches_50 for trial in trials], threshold).ap,
        ms_per_image=statistics.fmean(trial.time_ms for trial in trials),
        by_paper=measures.by_paper(images, found, matches, threshold)
        if subject == "people"
        else None,
    )


def figures_by_condition(
    subject: Subject, trials: Sequence[Trial], threshold: float
) -> dict[str, Figures]:
    groups: dict[str, list[Trial]] = {}
    for trial in trials:
        for condition in trial.image.conditions:
            groups.setdefault(condition, []).append(trial)
    return {name: figures_of(subject, groups[name], threshold) for name in sorted(groups)}
