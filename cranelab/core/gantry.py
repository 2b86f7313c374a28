"""The gantry's shape, shared by drawing and line of sight. It spans the block and a truck lane."""

from typing import Literal, NamedTuple

import numpy as np

from cranelab.core.block import BlockLayout
from cranelab.core.containers import CORNER_SIGNS
from cranelab.core.sightlines import Obstacles, boxes_around
from cranelab.core.units import Vec3

WHEELBASE_M = 4.0  # half of it


class Member(NamedTuple):
    centre_m: Vec3
    half_m: Vec3
    part: Literal["steel", "tyre", "sill"]


def members(block: BlockLayout, top_m: float) -> list[Member]:
    """From the ground under the target's nominal place."""
    span_m, parts = (block.rows / 2 + 0.5) * block.pitch_m[0] + 3.5, []
    for sign_x, sign_y in CORNER_SIGNS:
        x_m, y_m = sign_x * span_m, sign_y * WHEELBASE_M
        parts.append(Member((x_m, y_m, (top_m + 1.8) / 2), (0.5, 0.35, (top_m - 1.8) / 2), "steel"))
        for offset_m in (-0.95, 0.95):
            parts.append(Member((x_m, y_m + offset_m, 0.7), (0.28, 0.7, 0.7), "tyre"))
    for sign in (-1, 1):
        girder_m = (0, sign * WHEELBASE_M, top_m - 0.2)
        parts.append(Member(girder_m, (span_m + 0.8, 0.45, 0.8), "steel"))
        parts.append(Member((sign * span_m, 0, 1.85), (0.55, WHEELBASE_M + 1.6, 0.45), "sill"))
    return parts


def standing_obstacles(block: BlockLayout, trolley_height_m: float) -> list[Obstacles]:
    """What hides the ground: the stacks, and the gantry where it starts."""
    return [
        Obstacles(block.from_world, block.stacks_m),
        Obstacles(
            np.eye(4), boxes_around(member[:2] for member in members(block, trolley_height_m))
        ),
    ]
