"""A zone camera's place and aim, from points whose pixels and places are both known."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from cranelab.core.camera import Lens, ZoneCamera, as_rows
from cranelab.core.errors import InputError
from cranelab.core.units import Floats

MIN_POINTS, MAX_POINTS = 6, 500  # four fix the camera, and the others check it
MAX_MISS_M = 0.3
MAX_MISS_PX = 5.0
MAX_SIGMA_M = 0.3
HEIGHTS_M = (2.0, 100.0)

_MIN_WIDTH = 0.08  # of the points' spread across their line, over that along it
_MARKING_PX = 1.0  # no one marks a point better, however well a few happen to fit
_MIN_DIP = math.tan(math.radians(20))  # flatter rays reach ground that no zone is on


@dataclass(frozen=True, slots=True, kw_only=True)
class GroundFit:
    camera: ZoneCamera
    misses_m: Floats  # from each point to where its pixel's ray comes down to its height
    misses_px: Floats
    sigma_m: float  # the greatest standard deviation of a place on the ground in view


def fit_ground(name: str, lens: Lens, pixels: Floats, points_m: Floats) -> GroundFit:
    """`points_m` is n × 3. Raises `InputError` for a fit that is not to be trusted."""
    _check_points(lens, pixels, points_m)
    camera = _pose(name, lens, pixels, points_m)
    misses_px = _misses_px(camera, pixels, points_m)
    misses_m = np.linalg.norm(_on_ground(camera, pixels, points_m[:, 2]) - points_m[:, :2], axis=1)
    height_m = camera.position_m[2]
    fits = misses_px.max() <= MAX_MISS_PX
    mirrored_m = points_m * (-1, 1, 1)
    mirror = _pose(name, lens, pixels, mirrored_m)
    mirror_fits = _misses_px(mirror, pixels, mirrored_m).max() <= MAX_MISS_PX
    if mirror_fits and mirror.position_m[2] > 0 and (height_m < 0 or not fits):
        raise InputError(
            "the points are a mirror image, which puts the camera under the ground; seen from"
            " above, y is a quarter turn anticlockwise from x, and y_px counts down from the top"
        )
    if not fits:
        raise InputError(_blame(camera, pixels, points_m))
    if not HEIGHTS_M[0] <= height_m <= HEIGHTS_M[1]:
        cause = f"the points put the camera {height_m:.1f} m up"
        raise InputError(f"{cause}, not {HEIGHTS_M[0]:g} to {HEIGHTS_M[1]:g} m; are they metres?")
    if not misses_m.max() <= MAX_MISS_M:
        worst = int(np.argmax(misses_m))
        cause = f"{_row(worst, points_m)} is missed by {misses_m[worst]:.2f} m"
        raise InputError(f"{cause}, over {MAX_MISS_M:g}; mark it again, or one nearer the camera")
    sigma_m = _sigma_m(camera, pixels, points_m, misses_px)
    if not sigma_m <= MAX_SIGMA_M:
        cause = f"away from the points, the ground is only known to {sigma_m:.2f} m"
        raise InputError(f"{cause}, over {MAX_SIGMA_M:g}; spread them over the whole picture")
    return GroundFit(camera=camera, misses_m=misses_m, misses_px=misses_px, sigma_m=sigma_m)


def _row(index: int, points_m: Floats) -> str:
    return f"row {index + 1} (x_m {points_m[index, 0]:g}, y_m {points_m[index, 1]:g})"


def _check_points(lens: Lens, pixels: Floats, points_m: Floats) -> None:
    count = len(np.unique(points_m, axis=0))
    if count < MIN_POINTS or len(points_m) > MAX_POINTS:
        cause = f"{count} different points in {len(points_m)} rows"
        raise InputError(f"{cause}; it needs {MIN_POINTS} to {MAX_POINTS}")
    outside = ((pixels < -0.5) | (pixels > (lens.width_px, lens.height_px))).any(axis=1)
    if outside.any():
        cause = f"{_row(int(outside.argmax()), points_m)} has a pixel outside the frame"
        raise InputError(f"{cause}; mark a picture of {lens.width_px}×{lens.height_px} px")
    if (far := np.abs(points_m).max(axis=1) > 1e7).any():
        raise InputError(f"{_row(int(far.argmax()), points_m)} is not a place in metres")
    for index in range(len(pixels)):  # one point alone off the line would have nothing to check it
        others_px = np.delete(pixels, index, axis=0)
        along, across = np.linalg.svd(others_px - others_px.mean(axis=0), compute_uv=False)
        if across <= _MIN_WIDTH * along:
            raise InputError("the points lie along one line; add two or more well to its side")


def _pose(name: str, lens: Lens, pixels: Floats, points_m: Floats) -> ZoneCamera:
    middle_m = points_m.mean(axis=0)  # a yard's coordinates may be large
    inputs = (points_m - middle_m, np.ascontiguousarray(lens.rays(pixels)[:, :2]), np.eye(3))
    try:
        found, turn, shift = cv2.solvePnP(*inputs, np.zeros(5), flags=cv2.SOLVEPNP_SQPNP)
        turn, shift = cv2.solvePnPRefineLM(*inputs, np.zeros(5), turn, shift)
    except cv2.error:
        found = False
    if not found:
        raise InputError("no camera sees the points so; check that x_m and y_m both vary")
    rotation = cv2.Rodrigues(turn)[0].T.astype(float)
    x_m, y_m, z_m = (middle_m - rotation @ shift.ravel()).tolist()
    return ZoneCamera(name=name, lens=lens, position_m=(x_m, y_m, z_m), rotation=as_rows(rotation))


def _misses_px(camera: ZoneCamera, pixels: Floats, points_m: Floats) -> Floats:
    misses_px = np.linalg.norm(camera.to_pixels(points_m) - pixels, axis=1)
    return np.where(np.isnan(misses_px), np.inf, misses_px)


def _on_ground(camera: ZoneCamera, pixels: Floats, heights_m: Floats | float) -> Floats:
    rays = camera.rays(pixels)
    reach = (heights_m - camera.position_m[2]) / rays[:, 2]
    return camera.position_m[:2] + rays[:, :2] * reach[:, None]


def _blame(camera: ZoneCamera, pixels: Floats, points_m: Floats) -> str:
    """A wrong point drags the fit toward itself, so it is the one whose absence helps most."""
    trials = []
    for index in range(len(pixels)):
        others = np.delete(pixels, index, axis=0), np.delete(points_m, index, axis=0)
        without = _pose(camera.name, camera.lens, *others)
        trials.append((float(_misses_px(without, *others).max()), index, without))
    left_px, worst, without = min(trials, key=lambda trial: trial[0])
    if left_px > MAX_MISS_PX:
        return (
            f"several points miss by over {MAX_MISS_PX:g} px, {_row(worst, points_m)} the worst;"
            " check the rows' order, their z_m, and that the lens is this camera's"
        )
    seen_m = _on_ground(without, pixels, points_m[:, 2])[worst]
    return (
        f"{_row(worst, points_m)} does not fit: the others put its pixel at x_m {seen_m[0]:.2f},"
        f" y_m {seen_m[1]:.2f}; measure and mark it again"
    )


def _sigma_m(camera: ZoneCamera, pixels: Floats, points_m: Floats, misses_px: Floats) -> float:
    """The marks' scatter, carried through the pose to the ground by finite differences."""
    lens, step = camera.lens, 1e-5
    shares = np.mgrid[0.05:1:0.1, 0.05:1:0.1].reshape(2, -1).T
    grid_px = shares * (lens.width_px, lens.height_px)
    rays = camera.rays(grid_px)
    steep = -rays[:, 2] > _MIN_DIP * np.hypot(rays[:, 0], rays[:, 1])
    probes_px = np.vstack((grid_px[steep], pixels))
    heights_m = np.concatenate((np.zeros(steep.sum()), points_m[:, 2]))
    by_pixels, by_ground = [], []
    for nudge in step * np.eye(6):
        turned = Rotation.from_rotvec(nudge[3:]).as_matrix() @ camera.rotation
        x_m, y_m, z_m = camera.position_m + nudge[:3]
        moved = replace(camera, position_m=(x_m, y_m, z_m), rotation=as_rows(turned))
        by_pixels.append((moved.to_pixels(points_m) - camera.to_pixels(points_m)).ravel())
        by_ground.append(
            _on_ground(moved, probes_px, heights_m) - _on_ground(camera, probes_px, heights_m)
        )
    variance_px2 = max(float(misses_px @ misses_px) / (pixels.size - 6), _MARKING_PX**2)
    slopes = np.array(by_pixels)
    covariance = variance_px2 * np.linalg.inv(slopes @ slopes.T)
    return math.sqrt(np.einsum("ipk,ij,jpk->p", by_ground, covariance, by_ground).max())
