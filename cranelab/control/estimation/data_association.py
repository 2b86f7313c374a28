"""Data association: tell the target's holes from its neighbours'.

One view cannot: castings of four boxes meet at a corner, and any may be the nearest. But the two
cameras watch diagonal corners, and every neighbour's hole lies outside the target, so a pair with
a neighbour's in it spans too long a diagonal: by 0.12 m or more on a 40ft box in 0.4 m rows.

A 45ft box has inner holes too, and one of them paired with a hole of the next bay can span the
right diagonal. So there a hole counts only if its inner twin is in the same view.
"""

import cmath
import math
from collections.abc import Sequence
from itertools import product

from cranelab.control.params import DEFAULT_PARAMS, AssociationParams
from cranelab.core.containers import ContainerSize
from cranelab.core.job import Landing
from cranelab.core.signals import Hole
from cranelab.core.units import Vec2, Vec3


def associate(
    landing: Landing,
    twistlocks_m: tuple[Vec2, Vec2],
    views: Sequence[Sequence[Hole]],
    drive: Vec3,
    params: AssociationParams = DEFAULT_PARAMS.association,
) -> Vec3 | None:
    """The spreader's error from the one pair of holes that fits the job, or None."""
    wanted = complex(*twistlocks_m[0]) - complex(*twistlocks_m[1])
    heading = complex(math.cos(drive[2]), math.sin(drive[2]))
    from_slot = complex(drive[0] - landing.slot_m[0], drive[1] - landing.slot_m[1])
    fits = []
    for first, second in product(*views):
        a, b = complex(*first.position_m), complex(*second.position_m)
        turn = (a - b) / wanted
        skew_rad = math.atan2(turn.imag, turn.real)
        target = heading * (a + b) / 2
        offset = from_slot + target
        if (
            abs(abs(a - b) - abs(wanted)) <= params.diagonal_tolerance_m
            and abs(skew_rad + drive[2]) <= params.max_skew_rad
            and max(abs(offset.real), abs(offset.imag)) <= params.max_offset_m
            and _has_twin(
                landing.container, a, turn * twistlocks_m[0][1], views[0], params.twin_tolerance_m
            )
            and _has_twin(
                landing.container, b, turn * twistlocks_m[1][1], views[1], params.twin_tolerance_m
            )
        ):
            fits.append((-target.real, -target.imag, -skew_rad))
    return fits[0] if len(fits) == 1 else None


def has_neighbour(size: ContainerSize, holes: Sequence[Hole], error: Vec3, skew_rad: float) -> bool:
    """Whether one of these holes lies outside the target, where a load on it would not hide it."""
    centre = -complex(*error[:2]) * cmath.rect(1, -skew_rad)
    places = ((complex(*hole.position_m) - centre) * cmath.rect(1, error[2]) for hole in holes)
    half_x_m, half_y_m = size.half_extent_m
    return any(abs(place.real) > half_x_m or abs(place.imag) > half_y_m for place in places)


def _has_twin(
    size: ContainerSize, hole: complex, turned_y: complex, view: Sequence[Hole], tolerance_m: float
) -> bool:
    """Whether a 45ft box's inner hole is in view. `turned_y` is this corner's y, as it lies."""
    if size.inner_hole_spacing_m is None:
        return True
    twin = hole - 1j * turned_y * (1 - size.inner_hole_spacing_m / size.hole_spacing_along_m)
    return any(abs(complex(*other.position_m) - twin) <= tolerance_m for other in view)
