"""The spreader's shape, shared by contact, drawing and line of sight."""

from typing import Literal, NamedTuple

import numpy as np

from cranelab.core.containers import CORNER_SIGNS, ContainerSize
from cranelab.core.crane import SHEAVE_HEIGHT_M, TWISTLOCK_REACH_M
from cranelab.core.spreader import CAMERA_CORNERS, camera_position_m
from cranelab.core.units import Floats, Vec3

CENTRE_OF_MASS_HEIGHT_M = 0.6

# Half sizes across and along. The point leaves ±26 mm across and ±35 mm along to find the hole.
TWISTLOCK_HEAD_M = (0.028, 0.052)
TWISTLOCK_POINT_M = (0.0055, 0.027)
TWISTLOCK_SHOULDER_M = 0.055  # below the feet, where the taper starts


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
        x_m, y_m, z_m = camera_position_m(size, corner, outrigger_m)
        parts.append(Block((x_m, y_m - corner[1] * 0.06, z_m + 0.1), (0.05, 0.11, 0.07), "camera"))
    return parts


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
