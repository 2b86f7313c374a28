"""Tell the target's holes from its neighbours'.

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

from cranelab.core.containers import ContainerSize
from cranelab.core.crane import Landing
from cranelab.core.signals import Hole
from cranelab.core.units import Vec2, Vec3

DIAGONAL_TOLERANCE_M = 0.045  # 19 mm of it is the box's own
# A whole row further on, the next box looks exactly like the target. Stay well short of half-way.
MAX_OFFSET_M = 1.3
MAX_SKEW_RAD = math.radians(11)
_TWIN_WITHIN_M = 0.05


def identify(
    landing: Landing, twistlocks_m: tuple[Vec2, Vec2], views: Sequence[Sequence[Hole]], drive: Vec3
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
            abs(abs(a - b) - abs(wanted)) <= DIAGONAL_TOLERANCE_M
            and abs(skew_rad + drive[2]) <= MAX_SKEW_RAD
            and max(abs(offset.real), abs(offset.imag)) <= MAX_OFFSET_M
            and _has_twin(landing.container, a, turn * twistlocks_m[0][1], views[0])
            and _has_twin(landing.container, b, turn * twistlocks_m[1][1], views[1])
        ):
            fits.append((-target.real, -target.imag, -skew_rad))
    return fits[0] if len(fits) == 1 else None


def has_neighbour(size: ContainerSize, holes: Sequence[Hole], error: Vec3, skew_rad: float) -> bool:
    """Whether one of these holes lies outside the target, where a load on it would not hide it."""
    centre = -complex(*error[:2]) * cmath.rect(1, -skew_rad)
    places = ((complex(*hole.position_m) - centre) * cmath.rect(1, error[2]) for hole in holes)
    half_x_m, half_y_m = size.half_extent_m
    return any(abs(place.real) > half_x_m or abs(place.imag) > half_y_m for place in places)


def _has_twin(size: ContainerSize, hole: complex, turned_y: complex, view: Sequence[Hole]) -> bool:
    """`turned_y` is the y of this corner's twistlock, times the box's turn."""
    if size.inner_hole_spacing_m is None:
        return True
    twin = hole - 1j * turned_y * (1 - size.inner_hole_spacing_m / size.hole_spacing_along_m)
    return any(abs(complex(*other.position_m) - twin) <= _TWIN_WITHIN_M for other in view)
