"""The camera model, as in OpenCV: x right, y down, z forward, pixel centres on whole numbers."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache
from typing import ClassVar, Literal

import cv2
import numba
import numpy as np
from numpy.typing import NDArray

from cranelab.core.units import Floats, Vec2, Vec3

SMALLEST_APERTURE_PX = 11.0  # in length: a lock hole any smaller is not looked for
SMALLEST_PERSON_PX = 48.0  # in height: nor is a person

CameraFault = Literal["camera_cover", "camera_freeze", "camera_drop", "camera_late", "camera_knock"]

_UNDISTORT_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-6)
_RAY_TOLERANCE_PX = 1e-3
_NEWTON_STEPS = 6
_MAX_RAY_RAD = math.radians(85)


class Role(StrEnum):
    """What a camera is for."""

    SPREADER = "spreader"  # it rides on the spreader, and measures lock holes
    ZONE = "zone"  # it is fixed, and watches the ground for people


# For where a file gives only a camera's name. A mount knows its own role.
CAMERA_ROLES = {
    **dict.fromkeys(("spreader-a", "spreader-b"), Role.SPREADER),
    **dict.fromkeys(("zone-a", "zone-b", "zone-c", "zone-d"), Role.ZONE),
}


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
        fold = _fold_radius(self.distortion)
        return _project(points_m, self.focal_px, self.centre_px, self.distortion, fold)

    def rays(self, pixels: Floats) -> Floats:
        """Directions (n × 3, with z = 1) that pixels (n × 2) look along."""
        pixels = np.asarray(pixels, np.float64).reshape(-1, 2)
        flat = cv2.undistortPoints(
            pixels[:, None], self.matrix, np.array(self.distortion), criteria=_UNDISTORT_UNTIL
        ).reshape(-1, 2)
        rays = np.column_stack((flat, np.ones(len(flat)))).astype(float, copy=False)
        # OpenCV's fixed-point iteration stalls or diverges toward the corners of a wide lens.
        if (astray := ~self._hits(rays, pixels)).any():
            solved = self._newton_rays(pixels[astray])
            found = self._hits(solved, pixels[astray])
            rays[np.flatnonzero(astray)[found]] = solved[found]
        return rays

    def _hits(self, rays: Floats, pixels: Floats) -> NDArray[np.bool_]:
        return np.hypot(*(self.project(rays) - pixels).T) < _RAY_TOLERANCE_PX

    def _newton_rays(self, pixels: Floats) -> Floats:
        """By Newton's method, from a table of the radial terms alone. NaN beyond the fold."""
        k1, k2, _, _, k3 = self.distortion
        widest_rad = min(math.atan(_fold_radius(self.distortion)), _MAX_RAY_RAD)
        radii = np.tan(np.linspace(0, widest_rad, 256, endpoint=False))
        shrinking = np.polyval((k3, k2, k1, 1), radii**2)
        bent = (pixels - self.centre_px) / self.focal_px
        flat = (bent.T / np.interp(np.hypot(*bent.T), radii * shrinking, shrinking)).T
        rays, nudge = np.column_stack((flat, np.ones(len(flat)))), 1e-7
        for _ in range(_NEWTON_STEPS):
            at_px = self.project(rays)
            slopes = [(self.project(rays + nudge * axis) - at_px) / nudge for axis in np.eye(3)[:2]]
            ((a, c), (b, d)), (u, v) = (slope.T for slope in slopes), (pixels - at_px).T
            with np.errstate(divide="ignore", invalid="ignore"):
                rays[:, :2] += (np.array((d * u - b * v, a * v - c * u)) / (a * d - b * c)).T
        return rays

    def pixel_grid(self) -> Floats:
        """Every pixel's coordinates, row by row."""
        return np.mgrid[: self.height_px, : self.width_px][::-1].reshape(2, -1).T.astype(float)


@dataclass(frozen=True, slots=True, kw_only=True)
class SpreaderCamera:
    """A camera on the spreader, calibrated against it."""

    role: ClassVar = Role.SPREADER
    name: str
    corner: tuple[int, int]  # signs of x and y of the twistlock that it watches
    lens: Lens
    position_m: Vec3  # in the spreader's frame
    rotation: tuple[Vec3, Vec3, Vec3]  # rows of the matrix from the camera's frame to that one


@dataclass(frozen=True, slots=True, kw_only=True)
class ZoneCamera:
    """A fixed camera, calibrated against the ground."""

    role: ClassVar = Role.ZONE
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


@lru_cache(maxsize=64)
def _fold_radius(distortion: tuple[float, ...]) -> float:
    """At z = 1, where the radial polynomial first turns back and would fold points inward."""
    k1, k2, _, _, k3 = distortion
    if not math.isfinite(k1 + k2 + k3):
        return 0.0
    inverse_squares = np.roots((1, 3 * k1, 5 * k2, 7 * k3))
    largest = inverse_squares.real[inverse_squares.imag == 0].max(initial=0.0)
    return float(largest) ** -0.5 if largest else math.inf


@numba.njit(cache=True)
def _project(
    points_m: Floats, focal_px: Vec2, centre_px: Vec2, distortion: tuple[float, ...], fold: float
) -> Floats:
    k1, k2, p1, p2, k3 = distortion
    pixels = np.full((len(points_m), 2), np.nan)
    for i in range(len(points_m)):
        if points_m[i, 2] <= 1e-6:
            continue
        x, y = points_m[i, 0] / points_m[i, 2], points_m[i, 1] / points_m[i, 2]
        r2 = x * x + y * y
        if r2 < fold * fold:
            radial = 1 + r2 * (k1 + r2 * (k2 + r2 * k3))
            bent_x = x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x)
            bent_y = y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y)
            pixels[i, 0] = bent_x * focal_px[0] + centre_px[0]
            pixels[i, 1] = bent_y * focal_px[1] + centre_px[1]
    return pixels


def looking_at(aim_m: Floats, eye_m: Floats) -> Floats:
    """The rotation from the frame of a camera that is held level, to the points' own."""
    ahead = (aim_m - eye_m) / np.linalg.norm(aim_m - eye_m)
    right = np.array((ahead[1], -ahead[0], 0.0)) / math.hypot(*ahead[:2])
    return np.column_stack((right, np.cross(ahead, right), ahead))
