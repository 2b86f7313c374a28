"""The upright box around each shape that labelling tools draw."""

import math
from collections.abc import Sequence

from cranelab.core.signals import Box


def between(left: float, top: float, right: float, bottom: float) -> Box:
    return Box(left, top, right - left, bottom - top)


def centred(x: float, y: float, width: float, height: float) -> Box:
    return Box(x - width / 2, y - height / 2, width, height)


def around_points(coordinates: Sequence[float]) -> Box:
    """Each point's x, and then its y."""
    xs, ys = coordinates[::2], coordinates[1::2]
    return between(min(xs), min(ys), max(xs), max(ys))


def around_rotated(box: Box, rotation_deg: float) -> Box:
    """`box` is as it lay before it was rotated about its middle."""
    x, y, width, height = box
    if not rotation_deg or min(width, height) <= 0:  # a faulty box must stay one
        return box
    cos, sin = _cos_and_sin(rotation_deg)
    sides = width * cos + height * sin, width * sin + height * cos
    return centred(x + width / 2, y + height / 2, *sides)


def around_ellipse(
    x: float, y: float, radius_x: float, radius_y: float, rotation_deg: float
) -> Box:
    cos, sin = _cos_and_sin(rotation_deg)
    half_width = math.hypot(radius_x * cos, radius_y * sin)
    half_height = math.hypot(radius_x * sin, radius_y * cos)
    return centred(x, y, 2 * half_width, 2 * half_height)


def contains(box: Box, x: float, y: float, margin_share: float = 0.0) -> bool:
    left, top, width, height = box
    reach = 0.5 + margin_share
    return (
        abs(x - left - width / 2) <= reach * width and abs(y - top - height / 2) <= reach * height
    )


def _cos_and_sin(angle_deg: float) -> tuple[float, float]:
    """Without their signs, since the bounds are the same for either sense of rotation."""
    return abs(math.cos(math.radians(angle_deg))), abs(math.sin(math.radians(angle_deg)))
