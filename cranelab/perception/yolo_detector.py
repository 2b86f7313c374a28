"""The YOLO lock-hole detector, on ONNX Runtime."""

import math
from typing import Protocol

import cv2
import numpy as np

from cranelab.core.signals import Box, Detection, Region
from cranelab.core.units import Floats, Pixels
from cranelab.perception.yolo_heads import decode, suppress
from cranelab.perception.yolo_model import YoloInfo

MAX_SIDE_PX = 1280  # a larger picture is shrunk to this, for training too
# A longer hole is found in a picture of half the size. Only what is around a hole tells it from a
# stain or an end aperture, and the network would see too little of that.
LONGEST_PX = 40.0
MOST_HALVINGS = 3
WEAKEST_SCORE = 0.002
_SIZE_DOUBT = 1.3
_AMPLE_LENGTH_PX = 24.0  # a hole known to be longer is shrunk to this, which only saves time


class Network(Protocol):
    info: YoloInfo

    def heads(self, image: Pixels) -> list[Floats]: ...


class YoloDetector:
    """A `Detector` for top apertures, from above or obliquely."""

    def __init__(self, model: Network, min_score: float | None = None) -> None:
        self._model, self._anchors_px = model, np.array(model.info.anchors_px)
        wanted = model.info.threshold if min_score is None else min_score
        self._min_score = min(max(wanted, WEAKEST_SCORE), 1.0)

    def detect(self, image: Pixels, region: Region | None) -> list[Detection]:
        if region is None:
            shrink = max(max(image.shape[:2]) / MAX_SIDE_PX, 1)
            region = Region(box=Box(0, 0, *image.shape[1::-1]), length_px=(0, math.inf))
        else:
            shrink = max(region.length_px[0] / _AMPLE_LENGTH_PX, 1)
        x_px, y_px, width_px, height_px = region.box
        left, top = max(math.floor(x_px), 0), max(math.floor(y_px), 0)
        crop = image[
            top : max(math.ceil(y_px + height_px), 0), left : max(math.ceil(x_px + width_px), 0)
        ]
        if crop.size == 0:
            return []
        shortest_px, longest_px = (
            region.length_px[0] / _SIZE_DOUBT,
            region.length_px[1] * _SIZE_DOUBT,
        )
        looks = []
        for halvings in range(MOST_HALVINGS + 1):
            handover_px = 2**halvings * shrink * LONGEST_PX
            last = longest_px <= 1.1 * handover_px
            up_to_px = longest_px if last else 1.1 * handover_px
            looks.append(self._look(crop, 2**halvings * shrink, shortest_px, up_to_px))
            shortest_px = 0.85 * handover_px
            if last:
                break
        boxes, scores = (np.concatenate(parts) for parts in zip(*looks, strict=True))
        return suppress(boxes + (left, top, 0, 0), scores)

    def _look(
        self, image: Pixels, shrink: float, shortest_px: float, longest_px: float
    ) -> tuple[Floats, Floats]:
        seen = shrunk(image, shrink)
        boxes, scores = decode(self._model.heads(seen), self._anchors_px, self._min_score)
        boxes = boxes * np.tile(np.divide(image.shape[1::-1], seen.shape[1::-1]), 2)
        lengths_px = boxes[:, 2:].max(axis=1)
        fitting = (lengths_px > shortest_px) & (lengths_px < longest_px)
        return boxes[fitting], scores[fitting]


def shrunk(image: Pixels, shrink: float) -> Pixels:
    if shrink <= 1:
        return image
    size_px = [max(round(side_px / shrink), 1) for side_px in image.shape[1::-1]]
    while image.shape[1] >= 2 * size_px[0] and image.shape[0] >= 2 * size_px[1]:
        # Linear resizing alone would skip pixels, and averaging by area is several times slower.
        image = np.asarray(cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2)))
    return np.asarray(cv2.resize(image, size_px))
