"""Detections against labels, by COCO's rules. A figure with nothing to count is NaN."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from cranelab.core.boxes import shared_px2
from cranelab.core.signals import Box, Detection
from cranelab.core.units import Floats, Vec2
from cranelab.learning.labels import Label, LabelledImage

MAX_DETECTIONS = 100  # the best of each image, as in COCO
RECALLS = np.linspace(0, 1, 101)


@dataclass(frozen=True, slots=True)
class Match:
    """A detection outside the ignore regions. Without a label, it is a false hit."""

    detection: Detection
    label_index: int | None
    iou: float  # with its label, or else with the nearest


@dataclass(frozen=True, slots=True, kw_only=True)
class Curve:
    """One point for each distinct score, highest first."""

    thresholds: Floats
    precision: Floats
    recall: Floats
    f1: Floats


@dataclass(frozen=True, slots=True, kw_only=True)
class Scores:
    ap: float
    best_threshold: float  # the one with the highest F1
    images: int
    labels: int  # without ignore regions
    # The rest count only detections at or over the threshold.
    found: int
    false_hits: int
    precision: float
    recall: float
    clean_share: float  # of images with no miss and no false hit
    mean_iou: float
    centre_error_px: float  # the mean
    curve: Curve = field(repr=False, compare=False)


def score(
    images: Sequence[LabelledImage],
    detections: Sequence[Sequence[Detection]],
    *,
    iou: float = 0.5,
    threshold: float,
) -> Scores:
    """`detections` has a list for each image. AP needs the weak ones too."""
    matches = [match(image.labels, its, iou) for image, its in zip(images, detections, strict=True)]
    return summarise(images, matches, threshold)


def match(labels: Sequence[Label], detections: Sequence[Detection], iou: float) -> list[Match]:
    """Best first, each takes the free label that it overlaps most. Ignore regions never fill."""
    ranked = sorted(detections, key=lambda detection: -detection.score)[:MAX_DETECTIONS]
    ignored = np.array([label.ignore for label in labels], bool)
    free, least = ~ignored, min(iou, 1 - 1e-10)
    matches = []
    for detection, row in zip(ranked, overlaps(ranked, labels, ignored), strict=True):
        near = np.flatnonzero(free & (row >= least))[::-1]  # of equals, COCO takes the last
        if near.size:
            index = int(near[row[near].argmax()])
            free[index] = False
            matches.append(Match(detection, index, float(row[index])))
        elif not (row[ignored] >= least).any():
            matches.append(Match(detection, None, float(row[~ignored].max(initial=0))))
    return matches


def summarise(
    images: Sequence[LabelledImage], matches: Sequence[Sequence[Match]], threshold: float
) -> Scores:
    labels = false_hits = clean = 0
    ious, errors_px = [], []
    for image, its in zip(images, matches, strict=True):
        wanted = sum(not label.ignore for label in image.labels)
        kept = [each for each in its if each.detection.score >= threshold]
        hits = [(e, image.labels[e.label_index]) for e in kept if e.label_index is not None]
        for hit, label in hits:
            ious.append(hit.iou)
            true_px = label.centre_px or middle_px(label.box)
            errors_px.append(math.dist(middle_px(hit.detection.box), true_px))
        labels += wanted
        false_hits += len(kept) - len(hits)
        clean += len(kept) == len(hits) == wanted
    ap, curve = ranked_curve([each for its in matches for each in its], labels)
    found = len(ious)
    return Scores(
        ap=ap,
        best_threshold=_best_threshold(curve) if curve.f1.any() else threshold,
        images=len(images),
        labels=labels,
        found=found,
        false_hits=false_hits,
        precision=share(found, found + false_hits),
        recall=share(found, labels),
        clean_share=share(clean, len(images)),
        mean_iou=share(sum(ious), found),
        centre_error_px=share(sum(errors_px), found),
        curve=curve,
    )


def overlaps(
    detections: Sequence[Detection], labels: Sequence[Label], ignored: np.ndarray
) -> Floats:
    """IoU with each label, and the share of the detection that is inside each ignore region."""
    ours = np.array([detection.box for detection in detections], float).reshape(-1, 1, 4)
    true = np.array([label.box for label in labels], float).reshape(1, -1, 4)
    common, area = shared_px2(ours, true), ours[..., 2:].prod(axis=-1)
    union = np.where(ignored, area, area + true[..., 2:].prod(axis=-1) - common)
    return np.divide(common, union, out=np.zeros_like(common), where=union > 0)


def ranked_curve(matches: list[Match], labels: int) -> tuple[float, Curve]:
    """And its AP."""
    matches = sorted(matches, key=lambda each: -each.detection.score)
    scores = np.array([each.detection.score for each in matches], float)
    found = np.cumsum([each.label_index is not None for each in matches], dtype=float)
    kept = np.arange(1, len(matches) + 1)
    precision, recall = found / kept, found / max(labels, 1)
    # The best precision at each recall or beyond, and 0 for recalls that are never reached.
    envelope = np.maximum.accumulate(np.append(precision, 0)[::-1])[::-1]
    ap = float(envelope[np.searchsorted(recall, RECALLS)].mean()) if labels else math.nan
    last = np.diff(scores, append=-np.inf) != 0  # no threshold can part equal scores
    f1 = 2 * found / (kept + labels)
    return ap, Curve(
        thresholds=scores[last], precision=precision[last], recall=recall[last], f1=f1[last]
    )


def _best_threshold(curve: Curve) -> float:
    """Halfway to the next score down, which leaves a margin on both sides."""
    best = int(curve.f1.argmax())
    return float(curve.thresholds[best : best + 2].mean())


def middle_px(box: Box) -> Vec2:
    """In the box's own coordinates, which `Box.centre_px` is not."""
    return box.x_px + box.width_px / 2, box.y_px + box.height_px / 2


def share(part: float, whole: int) -> float:
    return part / whole if whole else math.nan
