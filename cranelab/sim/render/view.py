"""One pinhole's view of the block, and what lies inside it. Boxes are n × 2 × 3 corners."""

import numpy as np
from numpy.typing import NDArray

from cranelab.core.camera import Lens
from cranelab.core.units import Floats

_FAR_M = 1000.0


class View:
    def __init__(self, pinhole: Lens, to_block: Floats, near_m: float) -> None:
        (fx, fy), (cx, cy) = pinhole.focal_px, pinhole.centre_px
        width, height, depth_m = pinhole.width_px, pinhole.height_px, _FAR_M - near_m
        # Clip y grows downward, so that rows are read back top first.
        projection = np.array(
            [
                [2 * fx / width, 0, (2 * cx + 1) / width - 1, 0],
                [0, 2 * fy / height, (2 * cy + 1) / height - 1, 0],
                [0, 0, (_FAR_M + near_m) / depth_m, -2 * _FAR_M * near_m / depth_m],
                [0, 0, 1, 0],
            ]
        )
        self.to_clip = projection @ np.linalg.inv(to_block)
        self.pixel_rad = 1 / fx
        self.eye_m = to_block[:3, 3]
        corners = [((x - cx) / fx, (y - cy) / fy, 1) for x in (-1, width) for y in (-1, height)]
        self._corner_rays = np.array(corners) @ to_block[:3, :3].T

    def shows(self, boxes_m: Floats) -> NDArray[np.bool_]:
        planes = np.vstack((self.to_clip[3] + self.to_clip[:3], self.to_clip[3] - self.to_clip[:2]))
        centres_m, halves_m = boxes_m.mean(axis=1), (boxes_m[:, 1] - boxes_m[:, 0]) / 2
        reach = centres_m @ planes[:, :3].T + halves_m @ np.abs(planes[:, :3]).T + planes[:, 3]
        return (reach >= 0).all(axis=1)

    def crop(self, boxes_m: Floats) -> Floats:
        """Cut each box down to about the part of it that a camera looking down has in view."""
        if self._corner_rays[:, 2].max() > -0.01:
            return boxes_m
        spread = self._corner_rays[:, :2] / -self._corner_rays[:, 2:]
        drops_m = np.maximum(self.eye_m[2] - boxes_m[:, :, 2:], 0)
        cropped_m = boxes_m.copy()
        low_m = self.eye_m[:2] + (drops_m * spread.min(axis=0)).min(axis=1)
        high_m = self.eye_m[:2] + (drops_m * spread.max(axis=0)).max(axis=1)
        cropped_m[:, :, :2] = np.clip(boxes_m[:, :, :2], low_m[:, None], high_m[:, None])
        return cropped_m


def moved(boxes_m: Floats, matrices: Floats) -> Floats:
    """Upright boxes around these, after a 4 × 4 matrix each, or one for all."""
    turns, shifts_m = matrices[..., :3, :3], matrices[..., :3, 3]
    centres_m = (turns @ boxes_m.mean(axis=1)[..., None])[..., 0] + shifts_m
    halves_m = (np.abs(turns) @ (boxes_m[:, 1] - boxes_m[:, 0])[..., None])[..., 0] / 2
    return np.stack((centres_m - halves_m, centres_m + halves_m), axis=1)
