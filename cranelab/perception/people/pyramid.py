"""The image at each scale at which a person of the size sought would fill the window."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from cranelab.core.camera import SMALLEST_PERSON_PX
from cranelab.core.signals import Box, Region
from cranelab.core.units import Floats, Pixels, Vec2
from cranelab.perception.frames import halved
from cranelab.perception.people.hog import BODY_PX, CELL_PX, WINDOW_HEIGHT_PX, WINDOW_WIDTH_PX

SCALE_STEP = 1.1
_OVERHANG_PX = 8  # in the window: a body may reach this far past the region, and its middle not
_MAX_ROWS = 256  # a taller level is cut into strips, to bound the memory


@dataclass(frozen=True, slots=True, kw_only=True)
class Level:
    """A grid of windows, a cell apart."""

    origin_px: Vec2  # the first window's top left corner, in the image
    shrink: float  # image pixels in one of the level's
    wanted: NDArray[np.bool_]  # rows × columns: the windows to classify

    def middles_px(self, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> Floats:
        corners = CELL_PX * np.column_stack((columns, rows))
        middle_px = (WINDOW_WIDTH_PX / 2, WINDOW_HEIGHT_PX / 2)
        return self.origin_px + self.shrink * (corners + middle_px)


class Found(NamedTuple):
    """A person found in some levels."""

    box: Box
    score: float
    level: int  # the index of the one with its best window


class Octaves:
    """An RGB image and its halvings: linear resampling alone would skip pixels."""

    def __init__(self, image: Pixels) -> None:
        self._images = [np.dstack([image] * 3) if image.ndim == 2 else np.ascontiguousarray(image)]
        while len(last := self._images[-1]) >= BODY_PX and last.shape[1] >= 2:
            self._images.append(halved(last))

    def pixels(self, level: Level) -> Pixels:
        rows, columns = level.wanted.shape
        size_px = WINDOW_WIDTH_PX + CELL_PX * (columns - 1), WINDOW_HEIGHT_PX + CELL_PX * (rows - 1)
        return self.cut(level.origin_px, level.shrink * np.eye(2), size_px)

    def cut(self, origin_px: Vec2, steps_px: Floats, size_px: tuple[int, int]) -> Pixels:
        """`steps_px` has a column for one pixel's step right, and one for its step down."""
        halvings = math.floor(math.log2(math.hypot(*steps_px[:, 1])))
        halvings = min(max(halvings, 0), len(self._images) - 1)
        # OpenCV counts from pixels' centres, and boxes from their corners.
        first_px = (origin_px + steps_px.sum(axis=1) / 2) / 2**halvings - 0.5
        warp = np.column_stack((steps_px / 2**halvings, first_px))
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(
            cv2.warpAffine(self._images[halvings], warp, size_px, None, flags, cv2.BORDER_REPLICATE)
        )


def whole_frame(image: Pixels) -> Region:
    return Region(box=Box(0, 0, image.shape[1], image.shape[0]), length_px=(0, math.inf))


def levels(image: Pixels, region: Region, scale_step: float = SCALE_STEP) -> list[Level]:
    """For people who lie in the region's box, and are as tall as its lengths."""
    x_px, y_px, width_px, height_px = region.box
    left_px, top_px = max(x_px, 0), max(y_px, 0)
    width_px = min(x_px + width_px, image.shape[1]) - left_px
    height_px = min(y_px + height_px, image.shape[0]) - top_px
    shortest_px, longest_px = region.length_px
    if longest_px < max(shortest_px, SMALLEST_PERSON_PX):
        return []
    half_step = math.sqrt(scale_step)  # a level also finds people this much shorter or taller
    shrink = max(shortest_px, SMALLEST_PERSON_PX * half_step) / BODY_PX
    found: list[Level] = []
    while not found or shrink * BODY_PX <= longest_px * half_step:
        rows = math.floor((height_px / shrink - BODY_PX + 2 * _OVERHANG_PX) / CELL_PX) + 1
        columns = math.floor((width_px / shrink - 2 * _OVERHANG_PX) / CELL_PX) + 1
        if rows < 1 or columns < 1:
            break
        # The grid is centred on the region.
        x_px = left_px + (width_px - shrink * (WINDOW_WIDTH_PX + CELL_PX * (columns - 1))) / 2
        y_px = top_px + (height_px - shrink * (WINDOW_HEIGHT_PX + CELL_PX * (rows - 1))) / 2
        found += [
            Level(
                origin_px=(x_px, y_px + shrink * CELL_PX * row),
                shrink=shrink,
                wanted=np.ones((min(rows - row, _MAX_ROWS), columns), bool),
            )
            for row in range(0, rows, _MAX_ROWS)
        ]
        shrink *= scale_step
    return found
