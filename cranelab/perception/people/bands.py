"""The windows that a person could fill, standing at given places under a calibrated camera."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from cranelab.core.camera import SMALLEST_PERSON_PX, ZoneCamera
from cranelab.core.signals import Box
from cranelab.core.units import Floats, Vec2
from cranelab.perception.people.hog import BODY_PX, CELL_PX, WINDOW_HEIGHT_PX, WINDOW_WIDTH_PX
from cranelab.perception.people.pyramid import Level
from cranelab.perception.people.upright import UprightView

GRID_M = 0.25  # between places
REACH_M = 0.1  # of feet and head, before and behind the body's axis
_HEIGHTS_M = (1.5, 2.0)  # someone who crouches is found in the window that they would stand in
_SCALE_STEP = 1.15
_MAX_DROP = 2.0  # 63° down: from higher up, nobody has an upright outline
_FLOOR_STEP_M = 0.05
_FEET_WITHIN = 0.25  # of a watched place, in heights of the body


@dataclass(frozen=True, slots=True, kw_only=True)
class Band:
    level: Level  # of the upright view
    floor_m: float  # the height of what its people stand on
    ranges_m: Vec2  # their least and greatest distance, along the ground


def view_of(camera: ZoneCamera, places_m: Floats) -> UprightView:
    """One that holds every window of these places, which must be `in_sight`."""
    ahead = places_m[:, :2] - camera.position_m[:2]
    ahead /= np.hypot(*ahead.T)[:, None]
    sideways = np.column_stack((-ahead[:, 1], ahead[:, 0], np.zeros(len(ahead))))
    corners_m = ((-0.9, -0.6), (0.9, 2.6))  # of the largest window, from the feet
    return UprightView(
        camera, np.vstack([places_m + y * sideways + (0, 0, z) for y, z in corners_m])
    )


def bands_of(view: UprightView, places_m: Floats) -> list[Band]:
    floors = np.round(places_m[:, 2] / _FLOOR_STEP_M)
    return [band for each in np.unique(floors) for band in _bands(view, places_m[floors == each])]


def band_of(box: Box, bands: Sequence[Band]) -> int | None:
    """The index of the band with the window most like the box; None if its feet are near none."""
    feet_px, costs = (box.x_px + box.width_px / 2, box.y_px + box.height_px), {}
    for index, level in enumerate(band.level for band in bands):
        body_px = BODY_PX * level.shrink
        places_px = level.middles_px(*np.nonzero(level.wanted)) + (0, body_px / 2)
        apart = np.hypot(*(places_px - feet_px).T).min() / body_px
        if apart <= _FEET_WITHIN:
            costs[index] = apart / _FEET_WITHIN + abs(math.log(box.height_px / body_px))
    return min(costs, key=costs.__getitem__, default=None)


def in_sight(camera: ZoneCamera, places_m: Floats) -> Floats:
    """Those where a tall person's waist is in the frame, and they are large enough to seek."""
    offsets_m = places_m - camera.position_m
    ranges_m = np.hypot(offsets_m[:, 0], offsets_m[:, 1])
    waists_px = camera.to_pixels(places_m + (0, 0, _HEIGHTS_M[1] / 2))
    size_px = (camera.lens.width_px, camera.lens.height_px)
    return places_m[
        ((waists_px >= 0) & (waists_px < size_px)).all(axis=1)
        & (ranges_m > 1)
        & (np.abs(offsets_m[:, 2]) < _MAX_DROP * ranges_m)
        & (camera.lens.focal_px[1] * _HEIGHTS_M[1] >= 0.85 * SMALLEST_PERSON_PX * ranges_m)
    ]


def _bands(view: UprightView, places_m: Floats) -> list[Band]:
    # Places are further apart than windows, so each stands for a square about it.
    nudges_m = GRID_M / 4 * np.array(list(itertools.product((-1, 1), (-1, 1), (0,))))
    offsets_m = (places_m[:, None] + nudges_m).reshape(-1, 3) - view.camera.position_m
    ranges_m, drops_m = np.hypot(offsets_m[:, 0], offsets_m[:, 1]), -offsets_m[:, 2]
    feet_px = view.pixels(offsets_m)
    feet_px[:, 1] += view.focal_px * drops_m * (1 / (ranges_m - REACH_M) - 1 / ranges_m)
    shortest, tallest = (
        np.log(
            view.focal_px
            / BODY_PX
            * (drops_m / (ranges_m - REACH_M) - (drops_m - height_m) / (ranges_m + REACH_M))
        )
        / math.log(_SCALE_STEP)
        for height_m in _HEIGHTS_M
    )
    bands, floor_m = [], float(places_m[:, 2].mean())
    for index in range(math.ceil(shortest.min()), math.floor(tallest.max()) + 1):
        here, shrink = np.flatnonzero((shortest <= index) & (index <= tallest)), _SCALE_STEP**index
        if len(here):
            limits_m = float(ranges_m[here].min()), float(ranges_m[here].max())
            bands += [
                Band(level=level, floor_m=floor_m, ranges_m=limits_m)
                for level in _levels(feet_px[here, 0], feet_px[here, 1], shrink)
            ]
    return bands


def _levels(x_px: Floats, y_px: Floats, shrink: float) -> list[Level]:
    """For feet at these pixels: one for each group of windows that overlap."""
    across = np.rint((x_px / shrink - WINDOW_WIDTH_PX / 2) / CELL_PX).astype(int)
    down = np.rint((y_px / shrink - (WINDOW_HEIGHT_PX + BODY_PX) / 2) / CELL_PX).astype(int)
    left, top = int(across.min()), int(down.min())
    wanted = np.zeros((down.max() - top + 1, across.max() - left + 1), np.uint8)
    wanted[down - top, across - left] = 1
    window = np.ones((WINDOW_HEIGHT_PX // CELL_PX, WINDOW_WIDTH_PX // CELL_PX), np.uint8)
    count, groups = cv2.connectedComponents(cv2.dilate(wanted, window))
    found = []
    for group in range(1, count):
        its = (groups == group) & (wanted == 1)
        column, row, columns, rows = cv2.boundingRect(its.astype(np.uint8))
        origin_px = shrink * CELL_PX * (left + column), shrink * CELL_PX * (top + row)
        cut = its[row : row + rows, column : column + columns].copy()
        found.append(Level(origin_px=origin_px, shrink=shrink, wanted=cut))
    return found
