"""The YOLO lock-hole detector, on ONNX Runtime."""

import itertools
import math
from collections.abc import Iterator
from typing import Protocol

import cv2
import numpy as np

from cranelab.core.signals import Box, Detection, Region
from cranelab.core.units import Floats, Pixels
from cranelab.perception.frames import cropped
from cranelab.perception.holes.yolo_heads import decode, suppress
from cranelab.perception.holes.yolo_model import YoloInfo, padded

# A longer hole is found in a picture of half the size. Only what is around a hole tells it from a
# stain or an end aperture, and the network would see too little of that.
LONGEST_PX = 40.0
_SMALLEST_PICTURE_PX = 60
_TILE_PX, _OVERLAP_PX = 1280, 96  # a larger picture is searched in tiles, which bounds the memory
MIN_SCORE = 0.002
_SIZE_TOLERANCE = 1.3
_AMPLE_LENGTH_PX = 24.0  # a hole known to be longer is shrunk to this, which only saves time


class Network(Protocol):
    info: YoloInfo

    def heads(self, image: Pixels) -> list[Floats]: ...


class _FlipAveraged:
    """The mean of a picture's answer and its mirror image's. They seldom share a false hit."""

    def __init__(self, network: Network) -> None:
        self._network, self.info = network, network.info

    def heads(self, image: Pixels) -> list[Floats]:
        image = padded(image)
        mirrored = self._network.heads(np.asarray(cv2.flip(image, 1)))
        for head in mirrored:
            head[::5] *= -1  # each anchor's x
        return [
            (head + other[..., ::-1]) / 2
            for head, other in zip(self._network.heads(image), mirrored, strict=True)
        ]


class YoloDetector:
    """A `Detector` for top apertures, from above or obliquely."""

    def __init__(self, model: Network, min_score: float | None = None) -> None:
        self._model, self._anchors_px = model, np.array(model.info.anchors_px)
        wanted = model.info.threshold if min_score is None else min_score
        self._min_score = min(max(wanted, MIN_SCORE), 1.0)

    def detect(self, image: Pixels, region: Region | None) -> list[Detection]:
        # With a region, the caller is the loop: it has no time to spare, and checks each hit.
        model = _FlipAveraged(self._model) if region is None else self._model
        if region is None:
            shrink = 1.0
            region = Region(box=Box(0, 0, *image.shape[1::-1]), length_px=(0, math.inf))
        else:
            shrink = max(region.length_px[0] / _AMPLE_LENGTH_PX, 1)
        crop, left, top = cropped(image, region.box)
        if crop.size == 0:
            return []
        shortest_px, longest_px = (
            region.length_px[0] / _SIZE_TOLERANCE,
            region.length_px[1] * _SIZE_TOLERANCE,
        )
        scales = []
        while True:
            is_last = longest_px <= 1.1 * shrink * LONGEST_PX or (
                min(crop.shape[:2]) < 2 * shrink * _SMALLEST_PICTURE_PX
            )
            up_to_px = longest_px if is_last else 1.1 * shrink * LONGEST_PX
            scales.append(self._search_scale(model, crop, shrink, shortest_px, up_to_px))
            if is_last:
                break
            shortest_px, shrink = max(shortest_px, 0.85 * shrink * LONGEST_PX), 2 * shrink
        boxes, scores = (np.concatenate(parts) for parts in zip(*scales, strict=True))
        return suppress(boxes + (left, top, 0, 0), scores)

    def _search_scale(
        self, model: Network, image: Pixels, shrink: float, shortest_px: float, longest_px: float
    ) -> tuple[Floats, Floats]:
        seen = shrunk(image, shrink)
        boxes, scores = (
            np.concatenate(parts) for parts in zip(*self._tiles(model, seen), strict=True)
        )
        boxes = boxes * np.tile(np.divide(image.shape[1::-1], seen.shape[1::-1]), 2)
        lengths_px = boxes[:, 2:].max(axis=1)
        fitting = (lengths_px > shortest_px) & (lengths_px < longest_px)
        return boxes[fitting], scores[fitting]

    def _tiles(self, model: Network, image: Pixels) -> Iterator[tuple[Floats, Floats]]:
        """Each answers for its own square, and sees a little beyond it."""
        rows, columns = (range(0, side_px, _TILE_PX) for side_px in image.shape[:2])
        for y_px, x_px in itertools.product(rows, columns):
            left, top = max(x_px - _OVERLAP_PX, 0), max(y_px - _OVERLAP_PX, 0)
            tile = image[top : y_px + _TILE_PX + _OVERLAP_PX, left : x_px + _TILE_PX + _OVERLAP_PX]
            boxes, scores = decode(model.heads(tile), self._anchors_px, self._min_score)
            boxes += (left, top, 0, 0)
            from_middle_px = boxes[:, :2] + boxes[:, 2:] / 2 - (x_px, y_px) - _TILE_PX / 2
            own = np.abs(from_middle_px).max(axis=1) <= (_TILE_PX + _OVERLAP_PX / 2) / 2
            yield boxes[own], scores[own]


def shrunk(image: Pixels, shrink: float) -> Pixels:
    if shrink <= 1:
        return image
    size_px = [max(round(side_px / shrink), 1) for side_px in image.shape[1::-1]]
    while image.shape[1] >= 2 * size_px[0] and image.shape[0] >= 2 * size_px[1]:
        # Linear resizing alone would skip pixels, and averaging by area is several times slower.
        image = np.asarray(cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2)))
    return np.asarray(cv2.resize(image, size_px))
