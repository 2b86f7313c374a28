"""Dehazing by the dark channel prior: in clear air, some colour is nearly black in every patch."""

from dataclasses import dataclass

import cv2
import numpy as np

from cranelab.core.protocols import Detector
from cranelab.core.signals import Detection, Region
from cranelab.core.units import Floats, Pixels

_COARSE_PX = 4  # fog is smooth, so its thickness is worked out on a coarser grid
_PATCH = 5  # of those cells
_SMOOTHING = 15
_REMOVED = 0.9  # a little haze is left, or distant things would be all noise
_MIN_TRANSMISSION = 0.2


def dehaze(image: Pixels) -> Pixels:
    height_px, width_px = image.shape[:2]
    coarse_px = (max(width_px // _COARSE_PX, 1), max(height_px // _COARSE_PX, 1))
    coarse = cv2.resize(image, coarse_px, interpolation=cv2.INTER_AREA).astype(np.float32) + 1
    patch = np.ones((_PATCH, _PATCH), np.uint8)
    darkest = cv2.erode(coarse.min(axis=2), patch)
    airlight = coarse[darkest >= np.quantile(darkest, 0.999)].mean(axis=0)
    transmission = 1 - _REMOVED * cv2.erode((coarse / airlight).min(axis=2), patch)
    transmission = _follow_edges(np.asarray(transmission), coarse.mean(axis=2) / 255)
    gain = cv2.resize(1 / np.clip(transmission, _MIN_TRANSMISSION, 1), (width_px, height_px))
    return np.clip((image - airlight) * gain[..., None] + airlight, 0, 255).astype(np.uint8)


def _follow_edges(values: Floats, guide: Floats) -> Floats:
    """The guided filter: locally, the values become a linear function of the guide."""

    def mean(array: Floats) -> Floats:
        return np.asarray(cv2.blur(array, (_SMOOTHING, _SMOOTHING)))

    slope = (mean(guide * values) - mean(guide) * mean(values)) / (
        mean(guide**2) - mean(guide) ** 2 + 1e-3
    )
    return mean(slope) * guide + mean(mean(values) - slope * mean(guide))


@dataclass
class Dehazing:
    """A `Detector` that shows another the dehazed image."""

    detector: Detector
    _last: tuple[Pixels, Pixels] | None = None  # a tracker asks about one frame many times

    def detect(self, image: Pixels, region: Region | None) -> list[Detection]:
        if self._last is None or self._last[0] is not image:
            self._last = image, dehaze(image)
        return self.detector.detect(self._last[1], region)
