"""An LBP model tried on rendered views, over the whole frame and at every size."""

import math
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from cranelab.core.camera import SMALLEST_APERTURE_PX
from cranelab.core.signals import Box, Detection
from cranelab.learning.labels import Label, LabelledImage
from cranelab.learning.lbp.views import HoleView
from cranelab.learning.scoring import Scores, score
from cranelab.perception.holes.lbp_detector import LbpDetector
from cranelab.perception.holes.lbp_model import LbpModel


@dataclass
class Trial:
    model: LbpModel
    images: list[LabelledImage] = field(default_factory=list)
    detections: list[list[Detection]] = field(default_factory=list)
    busy_s: float = 0.0

    def add(self, views: Iterable[HoleView], condition: str = "") -> None:
        detector = LbpDetector(self.model, -math.inf)
        for view in views:
            labels = [_label(hole.box, hole.whole) for hole in view.holes]
            self.images.append(LabelledImage(Path(), tuple(labels), (condition,)))
            started_s = time.thread_time()
            self.detections.append(detector.detect(view.image, None))
            self.busy_s += time.thread_time() - started_s

    def scores(self, condition: str | None = None) -> Scores:
        """At the model's threshold."""
        rows = [
            row for row, image in enumerate(self.images) if condition in (None, *image.conditions)
        ]
        images, found = [self.images[row] for row in rows], [self.detections[row] for row in rows]
        return score(images, found, threshold=self.model.threshold)


def _label(box: Box, whole: bool) -> Label:
    if whole and box.height_px >= SMALLEST_APERTURE_PX:
        return Label(box)
    # Grown, so that a loose box on a hole that is not scored is not called false.
    return Label(Box.around(box.centre_px, box.width_px + 6, box.height_px + 6), ignore=True)
