"""What every detector and sensor does with a frame before it searches it."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from cranelab.core.protocols import Camera
from cranelab.core.signals import Box, Frame, Health
from cranelab.core.units import Pixels
from cranelab.perception.health import health


class Checked(NamedTuple):
    frame: Frame
    grey: Pixels
    health: Health


class NewFrames:
    """Gives each of a camera's frames once, judged against the one before it."""

    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        self._last: Checked | None = None

    def take(self, now_s: float) -> Checked | None:
        frame, last = self._camera.latest(now_s), self._last
        if frame is None or (last and frame.captured_s == last.frame.captured_s):
            return None
        grey = as_grey(frame.image)
        state = health(grey, last.grey if last and frame.health is None else None)
        self._last = Checked(frame, grey, (frame.health or state) if state is Health.OK else state)
        return self._last


def as_grey(image: Pixels) -> Pixels:
    return image if image.ndim == 2 else np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))


def cropped(image: Pixels, box: Box) -> tuple[Pixels, int, int]:
    """The pixels that the box touches, which may be none, and their left and top."""
    left, top = max(math.floor(box.x_px), 0), max(math.floor(box.y_px), 0)
    right, bottom = math.ceil(box.x_px + box.width_px), math.ceil(box.y_px + box.height_px)
    return image[top : max(bottom, 0), left : max(right, 0)], left, top


def halved(image: Pixels) -> Pixels:
    """Each pixel is the mean of four. An odd last row or column is dropped."""
    even = image[: image.shape[0] // 2 * 2, : image.shape[1] // 2 * 2]
    return np.asarray(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
