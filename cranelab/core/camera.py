"""The camera model, as in OpenCV: x right, y down, z forward, pixel centres on whole numbers."""

import math
from dataclasses import dataclass, replace

import cv2
import numba
import numpy as np

from cranelab.core.units import Floats, Vec2, Vec3

SMALLEST_APERTURE_PX = 11.0  # in length: a lock hole any smaller is not looked for
SMALLEST_PERSON_PX = 48.0  # in height: nor is a person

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
            distortion=(float(radial[0]), float(radial[1]), 0.0, 0.0, 0.0),
        )

    def scaled(self, factor: float) -> "Lens":
        """The same view, on more or fewer pixels."""
        (fx, fy), (cx, cy) = self.focal_px, self.centre_px
        return replace(
            self,
            width_px=round(factor * self.width_px),
            height_px=round(factor * self.height_px),
            focal_px=(factor * fx, factor * fy),
            centre_px=(factor * (cx + 0.5) - 0.5, factor * (cy + 0.5) - 0.5),
        )

    @property
    def matrix(self) -> Floats:
        (fx, fy), (cx, cy) = self.focal_px, self.centre_px
        return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1.0]])

    @property
    def covers_frame(self) -> bool:
        """False if the distortion folds back before any corner of the frame."""
        corners_px = np.array(
            [(x, y) for x in (0, self.width_px - 1) for y in (0, self.height_px - 1)], float
        )
        return bool(np.allclose(self.project(self.rays(corners_px)), corners_px, atol=0.05))

    def project(self, points_m: Floats) -> Floats:
        """Pixels of points (n × 3) in the camera's frame; NaN for those far outside the view."""
        return _project(points_m, self.focal_px, self.centre_px, self.distortion)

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


@dataclass(frozen=True, slots=True, kw_only=True)
class ZoneCamera:
    """A fixed camera, calibrated against the ground."""

    name: str
    lens: Lens
    position_m: Vec3  # in the world
    rotation: tuple[Vec3, Vec3, Vec3]  # rows of the matrix from the camera's frame to the world's

    def to_pixels(self, world_m: Floats) -> Floats:
        return self.lens.project((world_m - self.position_m) @ np.array(self.rotation))

    def rays(self, pixels: Floats) -> Floats:
        """In the world, and not of unit length."""
        return self.lens.rays(pixels) @ np.array(self.rotation).T


Mount = SpreaderCamera | ZoneCamera


def as_rows(rotation: Floats) -> tuple[Vec3, Vec3, Vec3]:
    """As a camera holds it."""
    first, second, third = (tuple(row) for row in rotation.tolist())
    return first, second, third


def mounting(camera: Mount) -> Floats:
    """4 × 4, from the camera's frame to that of the spreader, or the world, that holds it."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = camera.rotation, camera.position_m
    return matrix


@numba.njit(cache=True)
def _project(
    points_m: Floats, focal_px: Vec2, centre_px: Vec2, distortion: tuple[float, ...]
) -> Floats:
    k1, k2, p1, p2, k3 = distortion
    pixels = np.full((len(points_m), 2), np.nan)
    for i in range(len(points_m)):
        if points_m[i, 2] <= 1e-6:
            continue
        x, y = points_m[i, 0] / points_m[i, 2], points_m[i, 1] / points_m[i, 2]
        r2 = x * x + y * y
        # Past the point where the polynomial turns back, it would fold points into the frame.
        if 1 + r2 * (3 * k1 + r2 * (5 * k2 + 7 * k3 * r2)) > 0:
            radial = 1 + r2 * (k1 + r2 * (k2 + r2 * k3))
            bent_x = x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x)
            bent_y = y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y)
            pixels[i, 0] = bent_x * focal_px[0] + centre_px[0]
            pixels[i, 1] = bent_y * focal_px[1] + centre_px[1]
    return pixels
