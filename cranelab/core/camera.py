"""The camera model, as in OpenCV: x right, y down, z forward, pixel centres on whole numbers."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from cranelab.core.units import Floats, Vec3

_UNDISTORT_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-6)


@dataclass(frozen=True, slots=True, kw_only=True)
class Lens:
    width_px: int
    height_px: int
    focal_px: tuple[float, float]
    centre_px: tuple[float, float]
    distortion: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0, 0.0)  # k1, k2, p1, p2, k3

    @classmethod
    def centred(
        cls, width_px: int, height_px: int, fov_deg: float, radial: tuple[float, float] = (0, 0)
    ) -> "Lens":
        """Square pixels. `fov_deg` is across the width, before distortion."""
        focal_px = width_px / 2 / math.tan(math.radians(fov_deg) / 2)
        return cls(
            width_px=width_px,
            height_px=height_px,
            focal_px=(focal_px, focal_px),
            centre_px=((width_px - 1) / 2, (height_px - 1) / 2),
            distortion=(*radial, 0.0, 0.0, 0.0),
        )

    @property
    def matrix(self) -> Floats:
        (fx, fy), (cx, cy) = self.focal_px, self.centre_px
        return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1.0]])

    def project(self, points_m: Floats) -> Floats:
        """Pixels of points (n × 3) in the camera's frame; NaN for those far outside the view."""
        k1, k2, p1, p2, k3 = self.distortion
        depth_m = np.where(points_m[:, 2] > 1e-6, points_m[:, 2], np.nan)
        x, y = points_m[:, 0] / depth_m, points_m[:, 1] / depth_m
        r2 = x * x + y * y
        # Past the point where the polynomial turns back, it would fold points into the frame.
        unfolded = 1 + r2 * (3 * k1 + r2 * (5 * k2 + 7 * k3 * r2)) > 0
        radial = np.where(unfolded, 1 + r2 * (k1 + r2 * (k2 + r2 * k3)), np.nan)
        bent_x = x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x)
        bent_y = y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y)
        return np.column_stack((bent_x, bent_y)) * self.focal_px + self.centre_px

    def rays(self, pixels: Floats) -> Floats:
        """Directions (n × 3, with z = 1) that pixels (n × 2) look along."""
        flat = cv2.undistortPoints(
            np.asarray(pixels, np.float64).reshape(-1, 1, 2),
            self.matrix,
            np.array(self.distortion),
            criteria=_UNDISTORT_UNTIL,
        ).reshape(-1, 2)
        return np.column_stack((flat, np.ones(len(flat))))

    def pixel_grid(self) -> Floats:
        """Every pixel's coordinates, row by row."""
        return np.mgrid[: self.height_px, : self.width_px][::-1].reshape(2, -1).T.astype(float)


@dataclass(frozen=True, slots=True, kw_only=True)
class SpreaderCamera:
    name: str
    corner: tuple[int, int]  # signs of x and y of the twistlock that it watches
    lens: Lens
    position_m: Vec3  # in the spreader's frame
    rotation: tuple[Vec3, Vec3, Vec3]  # rows of the matrix from the camera's frame to that one
