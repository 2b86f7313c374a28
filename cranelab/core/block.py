"""The layout of a block of stacked containers around the target."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.spatial.transform import Rotation

from cranelab.core.containers import ContainerSize
from cranelab.core.pose import Pose
from cranelab.core.spreader import OUTRIGGER_M
from cranelab.core.units import Floats, Vec2, Vec3


@dataclass(frozen=True, slots=True)
class Slot:
    """Rows count along x and bays along y, both from the target's. Tier 1 is on the ground."""

    row: int
    bay: int
    tier: int

    def __str__(self) -> str:
        return f"the container at row {self.row:+d}, bay {self.bay:+d}, tier {self.tier}"


@dataclass(frozen=True, kw_only=True)
class BlockLayout:
    """The target is the top box of the middle row, in the last bay: open ground lies to +y.

    As planned, the block stands square where the job says.
    """

    size: ContainerSize
    rows: int
    bays: int
    tier: int  # of the target's stack
    row_gap_m: float
    bay_gap_m: float
    stack_tops: tuple[Slot, ...]  # where a stack's height is unknown, the highest that it can be
    lowest_tiers: Mapping[Slot, int] = field(default_factory=dict, hash=False)  # of those stacks
    base: Slot | None = None  # what the target is to be set on
    offset_m: Vec2 = (0.0, 0.0)  # of the whole block, from where the job says
    skew_rad: float = 0.0
    # The top boxes that do not stand square, each from its own place.
    misplaced: Mapping[Slot, Pose] = field(default_factory=dict, hash=False)

    @property
    def starts_carried(self) -> bool:
        return self.base == Slot(0, 0, self.tier)

    @property
    def target(self) -> Slot:
        return Slot(0, 0, self.tier + self.starts_carried)

    @property
    def outrigger_m(self) -> float:
        """Of the spreader's cameras, as this yard's task needs them."""
        return OUTRIGGER_M if self.base else 0.0

    @property
    def pitch_m(self) -> Vec2:
        half_x_m, half_y_m = self.size.half_extent_m
        return 2 * half_x_m + self.row_gap_m, 2 * half_y_m + self.bay_gap_m

    @property
    def possible_tops(self) -> list[Slot]:
        """Each stack's top at every height that it may have."""
        return [
            replace(top, tier=tier)
            for top in self.stack_tops
            for tier in range(self.lowest_tiers.get(top, top.tier), top.tier + 1)
        ]

    def at_its_lowest(self) -> Self:
        tops = (replace(top, tier=self.lowest_tiers.get(top, top.tier)) for top in self.stack_tops)
        return replace(self, stack_tops=tuple(tops), lowest_tiers={})

    def moved_to(self, offset_m: Vec2, skew_rad: float) -> Self:
        return replace(self, offset_m=offset_m, skew_rad=skew_rad)

    @property
    def top_m(self) -> float:
        return self.tier * self.size.height_m

    @property
    def neighbours_top_m(self) -> float:
        beside = [top.tier for top in self.stack_tops if abs(top.row) <= 1]
        return max(beside) * self.size.height_m

    @cached_property
    def from_world(self) -> Floats:
        """4 × 4, to the block's frame, whose origin is on the ground under the target's middle."""
        return np.linalg.inv(Pose.level((*self.offset_m, 0), self.skew_rad).matrix)

    @cached_property
    def stacks_m(self) -> Floats:
        """The least and greatest corner of each stack, in the block's frame."""
        roofs_m = np.array([self.roof_m(top) for top in self.stack_tops])
        half_m = np.array((*self.size.half_extent_m, 0))
        return np.stack(((roofs_m - half_m) * (1, 1, 0), roofs_m + half_m), axis=1)

    def roof_m(self, slot: Slot) -> Vec3:
        """In the block's frame."""
        pitch_m = self.pitch_m
        return slot.row * pitch_m[0], slot.bay * pitch_m[1], slot.tier * self.size.height_m

    def pose(self, slot: Slot) -> Pose:
        """Of the middle of the tops of the container's castings."""
        x_m, y_m, z_m = self.roof_m(slot)
        cos, sin = math.cos(self.skew_rad), math.sin(self.skew_rad)
        centre_m = (
            self.offset_m[0] + cos * x_m - sin * y_m,
            self.offset_m[1] + sin * x_m + cos * y_m,
            z_m,
        )
        square = Pose.level(centre_m, self.skew_rad)
        if (own := self.misplaced.get(slot)) is None:
            return square
        turn = Rotation.from_quat(square.quaternion) * Rotation.from_quat(own.quaternion)
        return Pose(square.point_m(*own.position_m), tuple(turn.as_quat().tolist()))
