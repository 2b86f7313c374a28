"""Operations on a frame's pixels that the detectors share."""

import math

import cv2
import numpy as np

from cranelab.core.signals import Box
from cranelab.core.units import Pixels


def as_grey(image: Pixels) -> Pixels:
    return image if image.ndim == 2 else np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))


def cropped(image: Pixels, box: Box) -> tuple[Pixels, int, int]:
    """The pixels that the box touches, which may be none, and their left and top."""
    left, top = max(math.floor(box.x_px), 0), max(math.floor(box.y_px), 0)
    right, bottom = math.ceil(box.x_px + box.width_px), math.ceil(box.y_px + box.height_px)
    return image[top : max(bottom, 0), left : max(right, 0)], left, top


def clipped(box: Box, image: Pixels) -> Box:
    """The part of the box that lies in the image."""
    left_px, top_px = max(box.x_px, 0.0), max(box.y_px, 0.0)
    right_px = min(box.x_px + box.width_px, image.shape[1])
    bottom_px = min(box.y_px + box.height_px, image.shape[0])
    return Box(left_px, top_px, max(right_px - left_px, 0.0), max(bottom_px - top_px, 0.0))


def halved(image: Pixels) -> Pixels:
    """Each pixel is the mean of four. An odd last row or column is dropped."""
    even = image[: image.shape[0] // 2 * 2, : image.shape[1] // 2 * 2]
    return np.asarray(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
