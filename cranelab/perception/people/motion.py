"""The motion cue: what a fixed camera has always shown is less likely to be a person."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from cranelab.core.signals import Box
from cranelab.core.units import Floats, Pixels

_LEARNING_RATE = 0.02  # a frame: at 5 Hz, a parked truck is background after about 20 s
_CHANGED, _UNCHANGED = 0.75, 0.9  # correlations with the background


class Background:
    """It starts as the first frame, and never learns someone who has come since."""

    def __init__(self) -> None:
        self._picture: Floats | None = None

    def stillness(self, frame: Pixels, boxes: Sequence[Box]) -> list[float]:
        """From 0 for a box whose content is new, to 1. It also learns from the frame."""
        half = np.asarray(cv2.resize(frame, None, None, 0.5, 0.5, cv2.INTER_AREA), np.uint8)
        if self._picture is None or self._picture.shape != half.shape:
            self._picture = half.astype(np.float32)
        parts = list(map(_in_half, boxes))
        likenesses = [_correlation(half[part], self._picture[part]) for part in parts]
        new = [part for part, its in zip(parts, likenesses, strict=True) if its < _UNCHANGED]
        behind = [self._picture[part].copy() for part in new]
        cv2.accumulateWeighted(half, self._picture, _LEARNING_RATE)
        for part, picture in zip(new, behind, strict=True):
            self._picture[part] = picture
        return np.interp(likenesses, (_CHANGED, _UNCHANGED), (0, 1)).tolist()


def _in_half(box: Box) -> tuple[slice, slice]:
    rows = slice(math.floor(box.y_px / 2), math.ceil((box.y_px + box.height_px) / 2))
    return rows, slice(math.floor(box.x_px / 2), math.ceil((box.x_px + box.width_px) / 2))


def _correlation(now: Pixels, before: Floats) -> float:
    """It takes no notice of a change of exposure, or of fog."""
    if not now.size:
        return 0.0
    first, second = now - now.mean(axis=(0, 1)), before - before.mean(axis=(0, 1))
    return float((first * second).sum() / (np.sqrt((first**2).sum() * (second**2).sum()) + 1e-6))
