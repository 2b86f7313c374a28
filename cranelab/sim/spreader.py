"""The spreader's shape, shared by contact, drawing and line of sight."""

import math
from typing import Literal, NamedTuple

import numpy as np

from cranelab.core.camera import Lens, SpreaderCamera
from cranelab.core.containers import CORNER_SIGNS, ContainerSize
from cranelab.core.crane import SHEAVE_HEIGHT_M, TWISTLOCK_REACH_M
from cranelab.core.units import Floats, Vec3

CENTRE_OF_MASS_HEIGHT_M = 0.6

# Half sizes across and along. The point leaves ±26 mm across and ±35 mm along to find the hole.
TWISTLOCK_HEAD_M = (0.028, 0.052)
TWISTLOCK_POINT_M = (0.0055, 0.027)
TWISTLOCK_SHOULDER_M = 0.055  # below the feet, where the taper starts

# Beyond the spreader's end and leaning inward, the camera keeps its hole in view down to 0.25 m.
CAMERA_OUTBOARD_M = 0.17
OUTRIGGER_M = 0.2  # sideways from its twistlock, for a camera that must see past a load
CAMERA_HEIGHT_M = 0.2
CAMERA_LEAN_RAD = math.radians(15)
CAMERA_CORNERS = {"spreader-a": (1, 1), "spreader-b": (-1, -1)}


class Block(NamedTuple):
    centre_m: Vec3
    half_m: Vec3
    part: Literal["frame", "foot", "camera"]


def blocks(
    size: ContainerSize, sheaves_m: tuple[float, float], outrigger_m: float = 0.0
) -> list[Block]:
    half_x_m, half_y_m = size.half_extent_m
    headblock_m = (sheaves_m[0] + 0.15, min(sheaves_m[1] + 0.4, half_y_m), 0.18)
    parts = [
        Block((0, 0, 0.56), (0.62, min(2.9, half_y_m - 0.4), 0.38), "frame"),
        Block((0, 0, SHEAVE_HEIGHT_M - 0.18), headblock_m, "frame"),
    ]
    for sign in (-1, 1):
        parts.append(Block((sign * 0.36, 0, 0.48), (0.13, half_y_m - 0.05, 0.22), "frame"))
        parts.append(Block((0, sign * (half_y_m - 0.16), 0.36), (half_x_m, 0.16, 0.2), "frame"))
    for sign_x, sign_y in CORNER_SIGNS:
        centre_m = (sign_x * (half_x_m - 0.1), sign_y * (half_y_m - 0.11), 0.09)
        parts.append(Block(centre_m, (0.1, 0.11, 0.09), "foot"))
    for corner in CAMERA_CORNERS.values():
        x_m, y_m, z_m = _camera_position_m(size, corner, outrigger_m)
        parts.append(Block((x_m, y_m - corner[1] * 0.06, z_m + 0.1), (0.05, 0.11, 0.07), "camera"))
    return parts


def gyration_radii_m(size: ContainerSize) -> Vec3:
    """Of the spreader, taken as a uniform slab 1 m thick with the container's plan."""
    half_x_m, half_y_m = size.half_extent_m
    x, y, z = (np.hypot([half_y_m, half_x_m, half_x_m], [0.5, 0.5, half_y_m]) / 3**0.5).tolist()
    return x, y, z


def twistlock_rings_m() -> Floats:
    """Three rings of four corners (root, shoulder, point), about the twistlock's own axis."""
    levels = (
        (TWISTLOCK_HEAD_M, 0.0),
        (TWISTLOCK_HEAD_M, -TWISTLOCK_SHOULDER_M),
        (TWISTLOCK_POINT_M, -TWISTLOCK_REACH_M),
    )
    return np.array(
        [[(sx * x_m, sy * y_m, z_m) for sx, sy in CORNER_SIGNS] for (x_m, y_m), z_m in levels]
    )


def cameras(
    size: ContainerSize, lens: Lens, outrigger_m: float = 0.0
) -> tuple[SpreaderCamera, ...]:
    """Two diagonal cameras. Each has its own side of the spreader to the right of its picture."""
    cos, sin = math.cos(CAMERA_LEAN_RAD), math.sin(CAMERA_LEAN_RAD)
    return tuple(
        SpreaderCamera(
            name=name,
            corner=corner,
            lens=lens,
            position_m=_camera_position_m(size, corner, outrigger_m),
            rotation=((corner[1], 0, 0), (0, -corner[1] * cos, -corner[1] * sin), (0, sin, -cos)),
        )
        for name, corner in CAMERA_CORNERS.items()
    )


def _camera_position_m(size: ContainerSize, corner: tuple[int, int], outrigger_m: float) -> Vec3:
    y_m = corner[1] * (size.half_extent_m[1] + CAMERA_OUTBOARD_M)
    return size.corner_hole_m(corner)[0] + corner[0] * outrigger_m, y_m, CAMERA_HEIGHT_M
