"""Whether two boxes are around the same lock hole."""

import math

from cranelab.core.signals import Box

_MIN_SPACING = 0.6  # two holes' centres are never this close, in lengths of a hole


def same_hole(first: Box, second: Box) -> bool:
    apart_px = math.dist(first.centre_px, second.centre_px)
    return apart_px < _MIN_SPACING * max(first.height_px, second.height_px)
