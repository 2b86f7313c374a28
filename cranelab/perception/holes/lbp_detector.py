"""The LBP/AdaBoost lock-hole detector: a sliding window over an image pyramid."""

import math

import numpy as np

from cranelab.core.signals import Box, Detection, Region
from cranelab.core.units import Pixels
from cranelab.perception.holes.lbp import WINDOW_PX, slide
from cranelab.perception.holes.lbp_model import LbpModel
from cranelab.perception.holes.overlap import same_hole
from cranelab.perception.holes.pyramid import levels, whole_frame

_SUPPORT = 2.0  # a real hole is hit by many windows, and a look-alike by few
_SCORE_SPREAD = 4.0  # a window that scores this much less than the best has 1/e of its weight


class LbpDetector:
    """A `Detector` for holes that lie along the image's columns, give or take 12°."""

    def __init__(self, model: LbpModel, min_score: float | None = None) -> None:
        self._min_score = model.threshold if min_score is None else min_score
        self._model = model
        # Compile now, and not in the loop.
        self.detect(np.zeros((WINDOW_PX, WINDOW_PX), np.uint8), None)

    def detect(self, image: Pixels, region: Region | None) -> list[Detection]:
        model = self._model
        windows = [
            Detection(box=level.box(left, top), score=score)
            for level in levels(image, region or whole_frame(image))
            for left, top, score in slide(
                level.codes, model.regions, model.weights, model.votes, model.floors
            )
        ]
        return [found for found in merge(windows) if found.score >= self._min_score]


def merge(windows: list[Detection]) -> list[Detection]:
    """For each cluster of windows: their mean box, scored by the best and their number."""
    clusters: list[list[Detection]] = []
    for window in sorted(windows, key=lambda window: -window.score):
        for cluster in clusters:
            if same_hole(cluster[0].box, window.box):
                cluster.append(window)
                break
        else:
            clusters.append([window])
    merged = []
    for cluster in clusters:
        weights = [
            math.exp((window.score - cluster[0].score) / _SCORE_SPREAD) for window in cluster
        ]
        mean_px = np.dot(weights, [window.box for window in cluster]) / sum(weights)
        score = cluster[0].score + _SUPPORT * math.log(len(cluster))
        merged.append(Detection(box=Box(*mean_px.tolist()), score=score))
    return sorted(merged, key=lambda found: -found.score)
