"""The spreader by its drawings: its inertia, and the usual mounts of its cameras."""

import math

import numpy as np

from cranelab.core.camera import Lens, SpreaderCamera
from cranelab.core.containers import ContainerSize
from cranelab.core.units import Vec3

# Beyond the spreader's end and leaning inward, the camera keeps its hole in view down to 0.25 m.
CAMERA_OUTBOARD_M = 0.17
OUTRIGGER_M = 0.2  # sideways from its twistlock, for a camera that must see past a load
CAMERA_HEIGHT_M = 0.2
CAMERA_LEAN_RAD = math.radians(15)
CAMERA_CORNERS = {"spreader-a": (1, 1), "spreader-b": (-1, -1)}


def gyration_radii_m(size: ContainerSize) -> Vec3:
    """Of the spreader, taken as a uniform slab 1 m thick with the container's plan."""
    half_x_m, half_y_m = size.half_extent_m
    x, y, z = (np.hypot([half_y_m, half_x_m, half_x_m], [0.5, 0.5, half_y_m]) / 3**0.5).tolist()
    return x, y, z


def usual_cameras(
    size: ContainerSize, lens: Lens, outrigger_m: float = 0.0
) -> tuple[SpreaderCamera, ...]:
    """Two diagonal cameras. Each has its own side of the spreader to the right of its picture."""
    cos, sin = math.cos(CAMERA_LEAN_RAD), math.sin(CAMERA_LEAN_RAD)
    return tuple(
        SpreaderCamera(
            name=name,
            corner=corner,
            lens=lens,
            position_m=camera_position_m(size, corner, outrigger_m),
            rotation=((corner[1], 0, 0), (0, -corner[1] * cos, -corner[1] * sin), (0, sin, -cos)),
        )
        for name, corner in CAMERA_CORNERS.items()
    )


def camera_position_m(size: ContainerSize, corner: tuple[int, int], outrigger_m: float) -> Vec3:
    y_m = corner[1] * (size.half_extent_m[1] + CAMERA_OUTBOARD_M)
    return size.corner_hole_m(corner)[0] + corner[0] * outrigger_m, y_m, CAMERA_HEIGHT_M
