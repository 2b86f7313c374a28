"""Whether boxes stand between a camera and what it looks at. Boxes are n × 2 × 3 corners."""

from collections.abc import Iterable
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import ArrayLike, NDArray

from cranelab.core.units import Floats, Vec3


class Obstacles(NamedTuple):
    from_world: Floats  # 4 × 4, to the frame in which the boxes are upright
    boxes_m: Floats


def boxes_around(parts: Iterable[tuple[ArrayLike, ArrayLike]]) -> Floats:
    """From each one's centre and half size."""
    centres_m, halves_m = np.array(list(parts), float).reshape(-1, 2, 3).transpose(1, 0, 2)
    return np.stack((centres_m - halves_m, centres_m + halves_m), axis=1)


def hidden(eye_m: Vec3, world_m: Floats, obstacles: Iterable[Obstacles]) -> NDArray[np.bool_]:
    from_eye, found = np.eye(4), np.zeros(len(world_m), bool)
    from_eye[:3, 3] = eye_m
    for from_world, boxes_m in obstacles:
        _mark_hidden(from_world @ from_eye, world_m - eye_m, boxes_m, found)
    return found


@numba.njit(cache=True)
def _mark_hidden(
    to_boxes: Floats, seen_m: Floats, boxes_m: Floats, found: NDArray[np.bool_]
) -> None:
    for point in range(len(seen_m)):
        found[point] = found[point] or blocked(to_boxes, seen_m[point], boxes_m)


@numba.njit(cache=True)
def blocked(to_boxes: Floats, seen_m: Floats, boxes_m: Floats) -> bool:
    """Whether the line from the camera to a point passes through any box, by the slab test."""
    for box in range(len(boxes_m)):
        enters, leaves = 0.0, 1.0
        for axis in range(3):
            row = to_boxes[axis]
            run_m = row[0] * seen_m[0] + row[1] * seen_m[1] + row[2] * seen_m[2] + 1e-12
            low = (boxes_m[box, 0, axis] - row[3]) / run_m
            high = (boxes_m[box, 1, axis] - row[3]) / run_m
            enters, leaves = max(enters, min(low, high)), min(leaves, max(low, high))
        if enters < leaves:
            return True
    return False
