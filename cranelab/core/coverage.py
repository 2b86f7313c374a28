"""Which ground the zone cameras see past the stacks, and whether a zone can be entered unseen."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from cranelab.core.camera import SMALLEST_PERSON_PX, ZoneCamera
from cranelab.core.sightlines import Obstacles, hidden
from cranelab.core.units import Floats, Vec2

Mask = NDArray[np.bool_]

CELL_M = 0.25
BODY_RADIUS_M = 0.3  # so a gap of 0.6 m or less is no way in
BEYOND_ZONES_M = 2.5  # is watched too, so that a person is known before they enter
STATURE_M = 1.7
_SEEN_AT_M = (0.5, 1.1, 1.6)  # knees, chest and head must all show
_MIN_CROSSING_CELLS = 3  # of watched ground: two frames of a walk


@dataclass(frozen=True, slots=True, kw_only=True)
class Coverage:
    """A grid of the ground, with rows along y."""

    places_m: Floats  # rows × columns × 3
    ground: Mask  # where a person can stand
    seen: Mask  # for each camera, the ground near the zones on which it would see one

    def inside(self, polygon_m: Floats) -> Mask:
        cells = np.round((polygon_m - self.places_m[0, 0, :2]) / CELL_M).astype(np.int32)
        return cv2.fillPoly(np.zeros(self.ground.shape, np.uint8), [cells], (1,)).astype(bool)

    def way_in_m(self, polygon_m: Floats) -> Vec2 | None:
        """A place in the zone that a person can reach from outside without being seen."""
        unseen = self.ground & ~self.seen.any(axis=0)
        leaky = ndimage.binary_dilation(
            unseen, iterations=_MIN_CROSSING_CELLS // 2, mask=self.ground
        )
        border = np.pad(np.zeros(np.subtract(leaky.shape, 2), bool), 1, constant_values=True)
        outside = ndimage.binary_propagation(leaky & border, np.ones((3, 3)), leaky)
        entered_m = self.places_m[outside & self.inside(polygon_m)]
        if len(entered_m) == 0:
            return None
        x_m, y_m, _ = entered_m[len(entered_m) // 2].tolist()
        return x_m, y_m


def coverage(
    cameras: Sequence[ZoneCamera], obstacles: Sequence[Obstacles], polygons_m: Sequence[Floats]
) -> Coverage:
    corners_m, spare_m = np.vstack(polygons_m), BEYOND_ZONES_M + 1
    x_m, y_m = (
        np.arange(low - spare_m, high + spare_m, CELL_M)
        for low, high in zip(corners_m.min(axis=0), corners_m.max(axis=0), strict=True)
    )
    places_m = np.dstack((*np.meshgrid(x_m, y_m), np.zeros((len(y_m), len(x_m)))))
    ground = is_open(places_m.reshape(-1, 3), obstacles).reshape(places_m.shape[:2])
    seen = np.zeros((len(cameras), *ground.shape), bool)
    grid = Coverage(places_m=places_m, ground=ground, seen=seen)
    zoned = np.any([grid.inside(polygon_m) for polygon_m in polygons_m], axis=0)
    near = ground & (ndimage.distance_transform_edt(~zoned, CELL_M) <= BEYOND_ZONES_M)
    for own, camera in zip(seen, cameras, strict=True):
        own[near] = sees(camera, places_m[near], obstacles)
    return grid


def is_open(feet_m: Floats, obstacles: Sequence[Obstacles]) -> Mask:
    free = np.ones(len(feet_m), bool)
    for from_world, boxes_m in obstacles:
        x_m, y_m, z_m = (feet_m @ from_world[:3, :3].T + from_world[:3, 3]).T
        for low_m, high_m in boxes_m + np.outer((-1, 1), (BODY_RADIUS_M + 1e-3,) * 2 + (0,)):
            beside = (x_m < low_m[0]) | (x_m > high_m[0]) | (y_m < low_m[1]) | (y_m > high_m[1])
            # One can duck under whatever starts a metre up.
            free &= beside | (z_m + 1 < low_m[2]) | (z_m + 0.1 > high_m[2])
    return free


def sees(camera: ZoneCamera, feet_m: Floats, obstacles: Sequence[Obstacles]) -> Mask:
    """Whether a person standing at each place is whole in the frame, large enough and in sight."""
    feet_px, head_px = camera.to_pixels(feet_m), camera.to_pixels(feet_m + (0, 0, STATURE_M))
    size_px = (camera.lens.width_px, camera.lens.height_px)
    tall_px = np.linalg.norm(head_px - feet_px, axis=1, keepdims=True)
    spare_px = tall_px * (0.2, 0.05)
    shown = tall_px[:, 0] >= SMALLEST_PERSON_PX
    for pixels in (feet_px, head_px):
        shown &= ((pixels >= spare_px) & (pixels <= size_px - spare_px)).all(axis=1)
    for height_m in _SEEN_AT_M:
        shown[shown] = ~hidden(camera.position_m, feet_m[shown] + (0, 0, height_m), obstacles)
    return shown
