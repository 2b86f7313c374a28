"""A job is a list of moves. Each move has up to two legs, and each leg ends in a landing."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from cranelab.core.containers import ContainerSize
from cranelab.core.site_plan import Place, SitePlan, Stack
from cranelab.core.units import Vec2

SAFE_CLEARANCE_M = 1.0  # above the stacks, where a crane that waits counts as held
MAX_SHELTERING_GAP_M = 1.0
_MAX_NEIGHBOUR_GAP_M = 3.0  # beyond an empty slot between the closest rows, the gap is wider
_ROUNDING_M = 1e-6


@dataclass(frozen=True, slots=True, kw_only=True)
class Move:
    container: ContainerSize
    gross_kg: float
    source: Place | None  # None if the container already hangs from the spreader
    destination: Place | None  # None to leave it hanging


Job = tuple[Move, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Landing:
    """The geometry of one pick or set-down, from the plan. The target is only roughly there."""

    container: ContainerSize
    slot_m: Vec2
    top_m: float  # of the container's castings, above the ground
    neighbours_top_m: float  # of the highest stack beside it
    gross_kg: float
    clearance_m: float  # to a stack that stands beside it; infinite if none does
    sheltered: bool = False  # the stacks on both its sides are at least as high
    carrying: bool = False  # it is to be set down, on a container of its size whose top is `top_m`

    @property
    def stacks_above_m(self) -> float:
        """How far the stacks beside it rise above the target."""
        return max(self.neighbours_top_m - self.top_m, 0.0)

    @property
    def safe_height_m(self) -> float:
        """Above the target, where the load can swing freely over the stacks beside it too."""
        return self.stacks_above_m + SAFE_CLEARANCE_M


class Leg(NamedTuple):
    landing: Landing
    site: SitePlan  # as it stands until that landing


def legs(job: Job, site: SitePlan) -> Iterator[Leg]:
    for move in job:
        for place, carrying in ((move.source, False), (move.destination, True)):
            if place is not None:
                landing, size = _landing(move, place, site, carrying=carrying), move.container
                yield Leg(landing, site)
                top_m = landing.top_m + (size.height_m if carrying else -size.height_m)
                site = site.with_stack(Stack(place, size.half_extent_m, round(top_m, 6)))


def _landing(move: Move, place: Place, site: SitePlan, *, carrying: bool) -> Landing:
    size, top_m = move.container, site.top_m(place)
    gaps_m = {stack: stack.gaps_m(place, size.half_extent_m) for stack in site.stacks}
    near = [
        stack for stack, gaps in gaps_m.items() if max(gaps) <= _MAX_NEIGHBOUR_GAP_M + _ROUNDING_M
    ]
    beside = [stack for stack in near if gaps_m[stack][1] < 0 < gaps_m[stack][0]]
    walls = [stack for stack in beside if stack.top_m > top_m - size.height_m / 2]
    sheltered_sides = {
        stack.place.x_m > place.x_m
        for stack in walls
        if stack.top_m >= top_m and gaps_m[stack][0] <= MAX_SHELTERING_GAP_M + _ROUNDING_M
    }
    return Landing(
        container=size,
        slot_m=place,
        top_m=top_m,
        neighbours_top_m=max((stack.top_m for stack in near), default=0.0),
        gross_kg=move.gross_kg,
        clearance_m=min((round(gaps_m[stack][0], 6) for stack in walls), default=math.inf),
        sheltered=site.gives_shelter and len(sheltered_sides) == 2,
        carrying=carrying,
    )
