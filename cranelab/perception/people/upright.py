"""A zone camera's frame, redrawn so that everyone in it stands upright.

The view is a cylinder about the vertical through the camera. Across it runs the bearing, and down
it the drop below the camera over the distance along the ground. Pixels count as in a `Box`.
"""

import math

import cv2
import numpy as np

from cranelab.core.camera import ZoneCamera
from cranelab.core.signals import Box
from cranelab.core.units import Floats, Pixels

_GRID_PX = 8  # the warp is smooth, so it is worked out this far apart


class UprightView:
    def __init__(self, camera: ZoneCamera, corners_m: Floats) -> None:
        """Just large enough for these points in the world."""
        self.camera, self.focal_px = camera, camera.lens.focal_px[1]
        ahead = np.array(camera.rotation) @ (0, -0.1, 1)  # has a bearing even straight down
        self._bearing_rad = math.atan2(ahead[1], ahead[0])
        self._origin_px = np.zeros(2)
        wanted_px = self.pixels(corners_m - camera.position_m)
        min_px, max_px = _bounds(wanted_px)
        # Beyond the frame there is nothing to redraw.
        lattice = np.mgrid[0:1:33j, 0:1:33j].reshape(2, -1).T
        seen = camera.rays(lattice * (camera.lens.width_px, camera.lens.height_px))
        first_px, last_px = _bounds(self.pixels(seen))
        self._origin_px = np.floor(np.maximum(min_px, first_px))
        size_px = np.minimum(max_px, last_px) - self._origin_px
        columns, rows = (np.maximum(size_px, 0) // _GRID_PX + 1).astype(int)
        grid = np.mgrid[-1 : rows + 1, -1 : columns + 1][::-1].reshape(2, -1).T
        coarse = np.nan_to_num(self._in_frame(_GRID_PX * (grid + 0.5)) - 0.5, nan=-1)
        self._maps = []
        # Used again for each frame: new megabytes cost page faults.
        self._four: cv2.typing.MatLike | None = None
        self._view: cv2.typing.MatLike | None = None
        for axis, side_px in enumerate((camera.lens.width_px, camera.lens.height_px)):
            nodes = np.ascontiguousarray(coarse[:, axis], np.float32).reshape(rows + 2, -1)
            fine = cv2.resize(nodes, None, fx=_GRID_PX, fy=_GRID_PX)
            # Held inside the frame, so that OpenCV never takes its slow path for the border.
            self._maps.append(fine[_GRID_PX:-_GRID_PX, _GRID_PX:-_GRID_PX].clip(0, side_px - 1.01))

    def redraw(self, frame: Pixels) -> Pixels:
        # OpenCV remaps four channels twice as fast as three.
        to_four = cv2.COLOR_GRAY2RGBA if frame.ndim == 2 else cv2.COLOR_RGB2RGBA
        self._four = cv2.cvtColor(frame, to_four, self._four)
        self._view = cv2.remap(
            self._four, self._maps[0], self._maps[1], cv2.INTER_LINEAR, self._view
        )
        return np.asarray(cv2.cvtColor(self._view, cv2.COLOR_RGBA2RGB))

    def pixels(self, rays: Floats) -> Floats:
        """Where directions in the world (n × 3) lie in the view."""
        left_rad = np.arctan2(rays[:, 1], rays[:, 0]) - self._bearing_rad
        right_rad = 2 * math.pi * np.rint(left_rad / (2 * math.pi)) - left_rad
        drops = -rays[:, 2] / np.maximum(np.sqrt(rays[:, 0] ** 2 + rays[:, 1] ** 2), 1e-9)
        return self.focal_px * np.column_stack((right_rad, drops)) - self._origin_px

    def rays(self, pixels: Floats) -> Floats:
        """Each reaches 1 along the ground."""
        right_rad, drops = ((pixels + self._origin_px) / self.focal_px).T
        bearings_rad = self._bearing_rad - right_rad
        return np.column_stack((np.cos(bearings_rad), np.sin(bearings_rad), -drops))

    def to_frame(self, box: Box) -> Box:
        """The frame's box about a body that leans there. It keeps its shape."""
        x_px = box.x_px + box.width_px / 2
        ends_px = self._in_frame(np.array([(x_px, box.y_px), (x_px, box.y_px + box.height_px)]))
        return _between(ends_px, box)

    def from_frame(self, box: Box) -> Box:
        """The inverse of `to_frame`."""
        x_px = box.x_px + box.width_px / 2
        ends_px = np.array([(x_px, box.y_px), (x_px, box.y_px + box.height_px)])
        for _ in range(3):  # slide the ends along their rows until one is above the other
            seen_px = self.pixels(self.camera.rays(ends_px - 0.5))
            ends_px[:, 0] -= seen_px[:, 0] - seen_px[:, 0].mean()
        return _between(seen_px, box)

    def _in_frame(self, pixels: Floats) -> Floats:
        return self.camera.lens.project(self.rays(pixels) @ np.array(self.camera.rotation)) + 0.5


def _bounds(pixels: Floats) -> tuple[Floats, Floats]:
    by_axis = np.ascontiguousarray(pixels.T)  # NumPy reduces long rows far faster
    return by_axis.min(axis=1), by_axis.max(axis=1)


def _between(ends_px: Floats, like: Box) -> Box:
    (top_x_px, top_px), (bottom_x_px, bottom_px) = ends_px.tolist()
    height_px = abs(bottom_px - top_px)
    width_px = height_px * like.width_px / like.height_px
    return Box((top_x_px + bottom_x_px - width_px) / 2, min(top_px, bottom_px), width_px, height_px)
