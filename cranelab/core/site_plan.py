"""The stack map, in the yard frame: x along the trolley's travel, y the gantry's, z up."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from cranelab.core.units import Vec2


class Place(NamedTuple):
    """Where a container can stand: on top of what the stack map has there, or on the ground."""

    x_m: float
    y_m: float


class Stack(NamedTuple):
    place: Place
    half_extent_m: Vec2
    top_m: float

    def gaps_m(self, centre_m: Vec2, half_extent_m: Vec2) -> Vec2:
        """To a rectangle, in x and in y. Each is negative where the two overlap that way."""
        (x_m, y_m), (half_x_m, half_y_m) = self.place, self.half_extent_m
        return (
            abs(x_m - centre_m[0]) - half_x_m - half_extent_m[0],
            abs(y_m - centre_m[1]) - half_y_m - half_extent_m[1],
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class SitePlan:
    """What the yard's planning system holds. The whole block may be shifted and turned from it."""

    stacks: tuple[Stack, ...]
    is_surveyed: bool  # no stack is higher than it says, so the load may move over them unseen
    gives_shelter: bool  # close stacks may be counted on to keep the wind off a lifted box

    def top_m(self, place: Place) -> float:
        return max((stack.top_m for stack in self.stacks if stack.place == place), default=0.0)

    def highest_m(self, centre_m: Vec2, half_extent_m: Vec2) -> float:
        """Of the stacks under a rectangle."""
        highest_m = 0.0
        for stack in self.stacks:
            if stack.top_m > highest_m and max(stack.gaps_m(centre_m, half_extent_m)) <= 0:
                highest_m = stack.top_m
        return highest_m

    def with_stack(self, stack: Stack) -> Self:
        """With this in its place, in place of any that was there."""
        others = tuple(one for one in self.stacks if one.place != stack.place)
        return replace(self, stacks=(*others, stack) if stack.top_m > 0 else others)
