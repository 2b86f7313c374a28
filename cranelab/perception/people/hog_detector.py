"""The `hog` person detector: HOG, the cascade, the SVM, re-scoring by trees, and fusion."""

import math
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cranelab.core.probability import LOG_ODDS_PER_MARGIN, to_probability
from cranelab.core.signals import Box, Detection, Region
from cranelab.core.units import Floats, Pixels
from cranelab.perception.frames import clipped
from cranelab.perception.people.cascade import survivors
from cranelab.perception.people.cues import FEATURES, describe
from cranelab.perception.people.forest import log_odds
from cranelab.perception.people.fusion import fuse
from cranelab.perception.people.hog import BODY_PX, hog_blocks
from cranelab.perception.people.linear import outputs
from cranelab.perception.people.model import PeopleModel
from cranelab.perception.people.pyramid import (
    SCALE_STEP,
    Found,
    Level,
    Octaves,
    levels,
    whole_frame,
)

MIN_MARGIN = -1.25  # a window that is further under the threshold takes no part in fusion
# What the model may do to a window's box, in the order of `PeopleModel.box`.
_MIN_CHANGES, _MAX_CHANGES = (-0.2, -0.25, -0.7, -1.6), (0.2, 0.35, 0.3, 0.0)
_MAX_DEFAULT_THREADS = 4


class Windows(NamedTuple):
    """Those of one level that got through."""

    middles_px: Floats
    bodies: Floats  # as `fuse` takes them
    scores: Floats
    features: Pixels


_NO_WINDOWS = Windows(
    np.zeros((0, 2)), np.zeros((0, 4)), np.zeros(0, np.float32), np.zeros((0, FEATURES), np.uint8)
)


def classify(model: PeopleModel, octaves: Octaves, level: Level, min_score: float) -> Windows:
    pixels = octaves.pixels(level)
    blocks = hog_blocks(pixels)
    rows, columns, _ = survivors(model.cascade, blocks.planes, level.wanted)
    by_posture = outputs(model.svm, blocks.vectors, rows, columns)
    svm_scores = by_posture.max(axis=1)
    kept = np.flatnonzero(svm_scores >= model.svm_floor)
    if not len(kept):
        return _NO_WINDOWS
    features = describe(pixels, blocks, rows[kept], columns[kept])
    scores = model.svm_share * svm_scores[kept]
    scores += model.forest_share * log_odds(model.forest, features)
    strong = scores >= min_score
    if not strong.any():  # as on most levels
        return _NO_WINDOWS
    kept = kept[strong]
    rows, columns, postures = rows[kept], columns[kept], by_posture[kept].argmax(axis=1)
    bodies = bodies_in(model, level, blocks.vectors, rows, columns, postures)
    return Windows(level.middles_px(rows, columns), bodies, scores[strong], features[strong])


def bodies_in(
    model: PeopleModel,
    level: Level,
    vectors: Pixels,
    rows: NDArray[np.intp],
    columns: NDArray[np.intp],
    postures: NDArray[np.intp],
) -> Floats:
    changes = outputs(model.box, vectors, rows, columns).reshape(-1, len(model.svm.biases), 4)
    bodies = changes[np.arange(len(rows)), postures].clip(_MIN_CHANGES, _MAX_CHANGES)
    body_px = BODY_PX * level.shrink
    bodies[:, :2] = level.middles_px(rows, columns) + body_px * bodies[:, :2]
    bodies[:, 2:] += math.log(body_px)
    return bodies


def body_box(body: Floats) -> Box:
    x_px, y_px, height_px, width_px = map(float, (*body[:2], *np.exp(body[2:])))
    return Box(x_px - width_px / 2, y_px - height_px / 2, width_px, height_px)


@dataclass(frozen=True, slots=True, kw_only=True)
class HogDetector:
    """A `PersonDetector` for upright people. The number of threads never changes what it finds."""

    model: PeopleModel
    min_score: float | None = None  # the model's threshold by default
    threads: int = 1
    scale_step: float = SCALE_STEP

    @property
    def threshold(self) -> float:
        return self.model.threshold

    def probability(self, score: float) -> float:
        """Logistic in the score, and one half at the model's threshold."""
        return to_probability(LOG_ODDS_PER_MARGIN * (score - self.threshold))

    def detect(self, image: Pixels, region: Region | None) -> list[Detection]:
        min_score = self.threshold if self.min_score is None else self.min_score
        wanted = levels(image, region or whole_frame(image), self.scale_step)
        found = [each for each in self.search(image, wanted) if each.score >= min_score]
        boxes = (clipped(each.box, image) for each in found)
        return [
            Detection(box=box, score=each.score)
            for box, each in zip(boxes, found, strict=True)
            if box.width_px > 0 and box.height_px > 0
        ]

    def search(self, image: Pixels, wanted: Sequence[Level]) -> list[Found]:
        """Best first, and weak ones too."""
        if not wanted:
            return []
        scan = partial(self._scan, Octaves(image))
        hits = list(
            _pool(self.threads).map(scan, wanted) if self.threads > 1 else map(scan, wanted)
        )
        bodies, scores = zip(*hits, strict=True)
        fused, fused_scores, leaders = fuse(np.concatenate(bodies), np.concatenate(scores))
        indices: NDArray[np.intp] = np.repeat(np.arange(len(hits)), list(map(len, scores)))[leaders]
        return list(map(Found, map(body_box, fused), fused_scores.tolist(), indices.tolist()))

    def _scan(self, octaves: Octaves, level: Level) -> tuple[Floats, Floats]:
        windows = classify(self.model, octaves, level, self.threshold + MIN_MARGIN)
        return windows.bodies, windows.scores


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    """Kept, since starting threads would cost a tenth of a calibrated scan."""
    return ThreadPoolExecutor(threads)


def load_hog(path: Path, *, min_score: float | None, threads: int | None) -> HogDetector:
    detector = HogDetector(
        model=PeopleModel.load(path),
        min_score=min_score,
        threads=threads or min(os.cpu_count() or 1, _MAX_DEFAULT_THREADS),
    )
    # Every stage is compiled now, and not in the loop.
    lenient = replace(detector, model=replace(detector.model, svm_floor=-math.inf))
    lenient.detect(np.random.default_rng(0).integers(0, 256, (256, 256, 3), np.uint8), None)
    return detector
