"""From one camera's frames to the centres of lock holes, each with a covariance."""

from collections.abc import Iterable
from typing import Protocol

import numpy as np

from cranelab.core.protocols import Detector
from cranelab.core.signals import Box, Hole, Region
from cranelab.core.units import Pixels
from cranelab.perception.frames import as_grey
from cranelab.perception.holes.aperture import fit_aperture
from cranelab.perception.holes.overlap import same_hole
from cranelab.perception.holes.plane_projection import PlaneProjection

MAX_HOLES = 10
RESCAN_FRAMES = 8  # holes come into view, and the target's may not be among those being followed
_SIZE_TOLERANCE = 1.15
_WINDOW_LENGTHS = 1.6  # the side of the window around a hole, in lengths of the hole


class HoleMeasurer(Protocol):
    """Each camera has its own, which is given that camera's frames in order."""

    def measure(self, image: Pixels, plane: PlaneProjection) -> list[Hole]:
        """Every hole on that plane: one view cannot say which is the target's."""


class RimFitMeasurer:
    """A `HoleMeasurer` that fits the rim in each of a detector's boxes.

    It searches the whole frame first, and then only around the last hits.
    """

    def __init__(self, detector: Detector, margin: float) -> None:
        self._detector, self._margin = detector, margin
        self._following: list[Box] = []
        self._lost: list[Box] = []  # still looked for, until the next rescan
        self._frames_since_scan = 0

    def measure(self, image: Pixels, plane: PlaneProjection) -> list[Hole]:
        grey = as_grey(image)
        self._frames_since_scan += 1
        due = self._frames_since_scan >= RESCAN_FRAMES
        holes: list[Hole] = []
        for box in self._following + self._lost:
            self._search(image, grey, plane, region_around(box, self._margin), holes)
        lost = _missing(self._following, holes, self._margin)
        if due or lost or not holes:
            self._search(image, grey, plane, _whole_frame(plane), holes)
            self._frames_since_scan = 0
        self._lost = _missing(lost if due else (lost + self._lost)[:MAX_HOLES], holes, self._margin)
        self._following = [Box(*hole.box_px) for hole in holes]
        return holes

    def _search(
        self, image: Pixels, grey: Pixels, plane: PlaneProjection, region: Region, holes: list[Hole]
    ) -> None:
        for detection in self._detector.detect(image, region)[: 2 * MAX_HOLES]:
            known = any(same_hole(detection.box, Box(*hole.box_px)) for hole in holes)
            if (
                not known
                and len(holes) < MAX_HOLES
                and (hole := fit_aperture(grey, detection.box, plane))
            ):
                holes.append(hole)


def region_around(box: Box, margin: float) -> Region:
    """The paper's: the last hit's window, and `margin` times its size more on each side."""
    side_px = (1 + 2 * margin) * box.height_px * _WINDOW_LENGTHS
    lengths_px = (box.height_px / _SIZE_TOLERANCE, box.height_px * _SIZE_TOLERANCE)
    return Region(box=Box.around(box.centre_px, side_px, side_px), length_px=lengths_px)


def _whole_frame(plane: PlaneProjection) -> Region:
    """The hoist's height says how large a hole can be, which spares most of the pyramid."""
    width_px, height_px = plane.lens.width_px, plane.lens.height_px
    shares = np.array([(x, y) for x in (0.1, 0.5, 0.9) for y in (0.1, 0.5, 0.9)])
    lengths_px = np.nan_to_num(
        plane.aperture_lengths_px(plane.to_metres(shares * (width_px, height_px)))
    )
    min_px, max_px = float(lengths_px.min()), float(lengths_px.max())
    return Region(box=Box(0, 0, width_px, height_px), length_px=(min_px, max_px))


def _missing(boxes: Iterable[Box], holes: list[Hole], margin: float) -> list[Box]:
    def refound(box: Box, hole: Hole) -> bool:
        moved_px = np.subtract(Box(*hole.box_px).centre_px, box.centre_px)
        return bool(np.abs(moved_px).max() <= (margin + 0.25) * box.height_px * _WINDOW_LENGTHS)

    return [box for box in boxes if not any(refound(box, hole) for hole in holes)]
