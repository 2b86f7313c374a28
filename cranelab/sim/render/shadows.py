"""Shadows are traced through boxes in the shader. This picks the few that can matter.

That keeps their edges sharp a hand's breadth from the lens, where a shadow map would show texels.
Boxes are n × 2 × 3: the least and the greatest corner of each.
"""

import numpy as np

from cranelab.core.crane import TWISTLOCK_REACH_M
from cranelab.core.units import Floats
from cranelab.sim import spreader
from cranelab.sim.render.context import MAX_SHADOW_BOXES
from cranelab.sim.scene import Scene

_LIFT_M = 0.035  # rays start this far off a surface, so that it does not shade itself


def spreader_boxes_m(scene: Scene) -> Floats:
    size, reach_m = scene.yard.size, 0.4 * TWISTLOCK_REACH_M
    solids = [(centre_m, half_m) for centre_m, half_m, _ in spreader.blocks(size, scene.sheaves_m)]
    head_m = (*spreader.TWISTLOCK_HEAD_M, reach_m)
    solids += [((*hole_m, -reach_m), head_m) for hole_m in size.corner_holes_m]
    centres_m, halves_m = np.array(solids).transpose(1, 0, 2)
    return np.stack((centres_m - halves_m, centres_m + halves_m), axis=1)


def per_ray(toward_source: Floats) -> Floats:
    return 1 / np.copysign(np.maximum(np.abs(toward_source), 1e-3), toward_source)


def casters(
    boxes_m: Floats, receivers_m: Floats, toward_source: Floats
) -> tuple[list[int], Floats]:
    """For each receiver, how many boxes can shade it, and where a ray enters and leaves each."""
    scale = per_ray(toward_source)
    slabs = np.sort(boxes_m * scale, axis=1)
    starts = np.sort((receivers_m + np.array((0, 0, _LIFT_M))) * scale, axis=1)
    enters = (slabs[None, :, 0] - starts[:, None, 1]).max(axis=2)
    leaves = (slabs[None, :, 1] - starts[:, None, 0]).min(axis=2)
    misses = leaves <= np.maximum(enters, 0)
    nearest = np.where(misses, np.inf, enters).argsort(axis=1, kind="stable")[:, :MAX_SHADOW_BOXES]
    packed = np.zeros((len(receivers_m), MAX_SHADOW_BOXES, 2, 3), np.float32)
    packed[:, : nearest.shape[1]] = slabs[nearest]
    return np.minimum((~misses).sum(axis=1), MAX_SHADOW_BOXES).tolist(), packed
