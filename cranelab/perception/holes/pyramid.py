"""The image at each scale at which a hole of the size sought would fill the window."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from cranelab.core import containers as iso
from cranelab.core.camera import SMALLEST_APERTURE_PX
from cranelab.core.signals import Box, Region
from cranelab.core.units import Pixels, Vec2
from cranelab.perception.frames import as_grey, cropped, halved
from cranelab.perception.holes.lbp import APERTURE_PX, WINDOW_PX, lbp_codes

SCALE_STEP = 1.2
_BORDER_PX = 4  # so that a window may overhang the frame a little


@dataclass(frozen=True, slots=True, kw_only=True)
class Level:
    codes: Pixels
    origin_px: Vec2  # of the codes' top left corner, in the frame
    size_px: Vec2  # of one code, in the frame

    def box(self, left: float, top: float) -> Box:
        """Around the aperture that a window at this place would hold."""
        length_px = APERTURE_PX * self.size_px[1]
        width_px = length_px * iso.APERTURE_WIDTH_M / iso.APERTURE_LENGTH_M
        x_px = self.origin_px[0] + (left + WINDOW_PX / 2) * self.size_px[0]
        y_px = self.origin_px[1] + (top + WINDOW_PX / 2) * self.size_px[1]
        return Box(x_px - width_px / 2, y_px - length_px / 2, width_px, length_px)


def whole_frame(image: Pixels) -> Region:
    height_px, width_px = image.shape[:2]
    longest_px = min(height_px, width_px) * APERTURE_PX / WINDOW_PX
    return Region(box=Box(0, 0, width_px, height_px), length_px=(0, longest_px))


def levels(image: Pixels, region: Region) -> Iterator[Level]:
    shortest_px, longest_px = max(region.length_px[0], SMALLEST_APERTURE_PX), region.length_px[1]
    crop, left, top = cropped(image, region.box)
    if longest_px < shortest_px or not crop.size:
        return
    crop = as_grey(crop)
    count = max(math.ceil(math.log(longest_px / shortest_px, SCALE_STEP) - 1e-9), 1)
    step, halvings = (longest_px / shortest_px) ** (1 / count), 0
    for index in range(count):
        shrink = shortest_px * step ** (index + 0.5) / APERTURE_PX
        if min(crop.shape) * 2**halvings / shrink < WINDOW_PX - 2 * (_BORDER_PX - 1):
            return
        while shrink >= 2 ** (halvings + 1):  # linear resizing alone would skip pixels
            crop, halvings = halved(crop), halvings + 1
        height_px, width_px = crop.shape[0] << halvings, crop.shape[1] << halvings
        width, height = round(width_px / shrink), round(height_px / shrink)
        pad = _BORDER_PX
        padded = cv2.copyMakeBorder(
            cv2.resize(crop, (width, height)), pad, pad, pad, pad, cv2.BORDER_REPLICATE
        )
        size_px, overhang = (width_px / width, height_px / height), _BORDER_PX - 1
        origin_px = (left - overhang * size_px[0], top - overhang * size_px[1])
        yield Level(codes=lbp_codes(np.asarray(padded)), origin_px=origin_px, size_px=size_px)
