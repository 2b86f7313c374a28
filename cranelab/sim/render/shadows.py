"""Shadows are traced through boxes in the shader. This picks the few that can matter.

That keeps their edges sharp a hand's breadth from the lens, where a shadow map would show texels.
Boxes are n × 2 × 3: the least and the greatest corner of each.
"""

import numpy as np
from numpy.typing import NDArray

from cranelab.core.crane import TWISTLOCK_REACH_M
from cranelab.core.sightlines import boxes_around
from cranelab.core.units import Floats
from cranelab.sim import spreader
from cranelab.sim.scene import Scene

_COUNTS = np.array((0, 2, 4, 6, 9, 16))  # a shader is compiled for each, so there are few
_LIFT_M = 0.035  # rays start this far off a surface, so that it does not shade itself


def spreader_boxes_m(scene: Scene) -> Floats:
    size, reach_m = scene.yard.size, 0.4 * TWISTLOCK_REACH_M
    solids = [
        (centre_m, half_m)
        for centre_m, half_m, _ in spreader.blocks(size, scene.sheaves_m, scene.yard.outrigger_m)
    ]
    if scene.yard.starts_carried:
        half_m = (*np.subtract(size.half_extent_m, _LIFT_M), size.height_m / 2 - _LIFT_M)
        return boxes_around([*solids, ((0, 0, -size.height_m / 2), half_m)])
    head_m = (*spreader.TWISTLOCK_HEAD_M, reach_m)
    solids += [((*hole_m, -reach_m), head_m) for hole_m in size.corner_holes_m]
    return boxes_around(solids)


def cast_m(boxes_m: Floats, toward_source: Floats) -> Floats:
    """Around each box's shadow, on the level of its underside."""
    reach_m = (boxes_m[:, :1, 2:] - boxes_m[:, 1:, 2:]) * toward_source / toward_source[2]
    both_m = np.concatenate((boxes_m, boxes_m + reach_m * (1, 1, 0)), axis=1)
    return np.stack((both_m.min(axis=1), both_m.max(axis=1)), axis=1)


def per_ray(toward_source: Floats) -> Floats:
    return 1 / np.copysign(np.maximum(np.abs(toward_source), 1e-3), toward_source)


def casters(
    boxes_m: Floats,
    receivers_m: Floats,
    toward_source: Floats,
    exempt: NDArray[np.bool_],
) -> list[Floats]:
    """For each receiver, where a ray enters and leaves each box that can shade it, and spares.

    `exempt` has a row for each receiver, which marks the boxes to leave out.
    """
    scale = per_ray(toward_source)
    slabs = np.zeros((max(len(boxes_m), _COUNTS[-1]), 2, 3), np.float32)
    slabs[: len(boxes_m)] = np.sort(boxes_m * scale, axis=1)
    starts = np.sort((receivers_m + np.array((0, 0, _LIFT_M))) * scale, axis=1)
    enters, leaves = np.full((2, len(receivers_m), len(slabs)), [[[0.0]], [[np.inf]]])
    leaves[:, len(boxes_m) :] = 0
    for axis in range(3):
        enters = np.maximum(enters, slabs[:, 0, axis] - starts[:, 1, axis, None])
        leaves = np.minimum(leaves, slabs[:, 1, axis] - starts[:, 0, axis, None])
    shades = leaves > enters
    shades[:, : len(boxes_m)] &= ~exempt
    nearest_first = slabs[np.where(shades, enters, np.inf).argsort(axis=1, kind="stable")]
    counts = _COUNTS[np.searchsorted(_COUNTS[:-1], shades.sum(axis=1))]
    return [rows[:count] for rows, count in zip(nearest_first, counts.tolist(), strict=True)]
