"""How people are scored: boxes of one shape, and the two measures of the paper."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from cranelab.core.boxes import shared_px2
from cranelab.core.signals import Box, Detection
from cranelab.learning.labels import Label, LabelledImage
from cranelab.learning.scoring import Curve, Match, middle_px, overlaps, ranked_curve, share
from cranelab.perception.people.hog import ASPECT

MAX_OFF_CENTRE_PX, MIN_COVERED = 5.0, 0.75  # for a hit on the paper's curve


@dataclass(frozen=True, slots=True, kw_only=True)
class PaperScores:
    """An image that has ignore regions alone is neither with people nor without."""

    images_with_people: int
    images_found_share: float  # of those, in which at least one is found
    images_without_people: int
    images_false_share: float  # of those, with a false hit
    centred_ap: float  # under the curve
    curve: Curve = field(repr=False, compare=False)

    def as_json(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in self.__slots__ if name != "curve"}


def at_usual_aspect(
    image: LabelledImage, detections: Sequence[Detection]
) -> tuple[LabelledImage, list[Detection]]:
    """A stride or an arm changes a box's width, so benchmarks of pedestrians fix it."""
    labels = (it if it.ignore else replace(it, box=_usual(it.box)) for it in image.labels)
    found = [replace(detection, box=_usual(detection.box)) for detection in detections]
    return replace(image, labels=tuple(labels)), found


def by_paper(
    images: Sequence[LabelledImage],
    detections: Sequence[Sequence[Detection]],
    matches: Sequence[Sequence[Match]],
    threshold: float,
) -> PaperScores:
    """Detections are best first. Someone is found if one of `matches` says so."""
    found, false_hits, centred, people = [], [], [], 0
    for image, its_detections, its_matches in zip(images, detections, matches, strict=True):
        kept = [each for each in its_matches if each.detection.score >= threshold]
        wanted = sum(not label.ignore for label in image.labels)
        if wanted:
            found.append(any(each.label_index is not None for each in kept))
        elif not image.labels:
            false_hits.append(bool(kept))
        centred += _centred(image.labels, its_detections)
        people += wanted
    ap, curve = ranked_curve(centred, people)
    return PaperScores(
        images_with_people=len(found),
        images_found_share=share(sum(found), len(found)),
        images_without_people=len(false_hits),
        images_false_share=share(sum(false_hits), len(false_hits)),
        centred_ap=ap,
        curve=curve,
    )


def _centred(labels: Sequence[Label], detections: Sequence[Detection]) -> list[Match]:
    """Each takes the nearest free label that it is centred on and covers."""
    ignored = np.array([label.ignore for label in labels], bool)
    free, matches = set(np.flatnonzero(~ignored).tolist()), []
    for detection, row in zip(detections, overlaps(detections, labels, ignored), strict=True):
        near = [
            (off_px, index)
            for index in free
            if (off_px := math.dist(middle_px(detection.box), middle_px(labels[index].box)))
            <= MAX_OFF_CENTRE_PX
            and _covered(labels[index].box, detection.box) >= MIN_COVERED
        ]
        if near:
            free.remove(index := min(near)[1])
            matches.append(Match(detection, index, float(row[index])))
        elif not (row[ignored] >= 0.5).any():
            matches.append(Match(detection, None, float(row[~ignored].max(initial=0))))
    return matches


def _covered(box: Box, by: Box) -> float:
    return float(shared_px2(box, by)) / (box.width_px * box.height_px)


def _usual(box: Box) -> Box:
    return Box.around(box.centre_px, ASPECT * box.height_px, box.height_px)
