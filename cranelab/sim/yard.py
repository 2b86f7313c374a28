"""A block of stacked containers around the target."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cranelab.core.containers import ContainerSize
from cranelab.core.seeds import stream
from cranelab.core.units import Floats, Vec2, Vec3
from cranelab.sim.truth import Pose


@dataclass(frozen=True, slots=True)
class Slot:
    """Rows count along x and bays along y, both from the target's. Tier 1 is on the ground."""

    row: int
    bay: int
    tier: int

    def __str__(self) -> str:
        return f"the container at row {self.row:+d}, bay {self.bay:+d}, tier {self.tier}"


@dataclass(frozen=True, kw_only=True)
class Yard:
    """The target is the top box of the middle row, in the last bay: open ground lies to +y."""

    size: ContainerSize
    rows: int
    bays: int
    tier: int
    neighbour_tiers: tuple[int, int]  # of the rows on its -x and +x sides
    row_gap_m: float
    bay_gap_m: float
    offset_m: Vec2  # of the whole block, from where the job says
    skew_rad: float
    seed: int

    @property
    def target(self) -> Slot:
        return Slot(0, 0, self.tier)

    @property
    def pitch_m(self) -> Vec2:
        half_x_m, half_y_m = self.size.half_extent_m
        return 2 * half_x_m + self.row_gap_m, 2 * half_y_m + self.bay_gap_m

    @cached_property
    def stack_tops(self) -> list[Slot]:
        rng = stream(self.seed, "stacks")
        tops = []
        for bay in range(0, -self.bays, -1):
            for row in range(-(self.rows // 2), self.rows - self.rows // 2):
                near = {-1: self.neighbour_tiers[0], 0: self.tier, 1: self.neighbour_tiers[1]}
                drawn = int(rng.integers(max(self.tier - 1, 1), self.tier + 2))
                tops.append(Slot(row, bay, near.get(row, drawn)))
        return [top for top in tops if top.tier > 0]

    @cached_property
    def slots(self) -> list[Slot]:
        return [
            Slot(top.row, top.bay, tier)
            for top in self.stack_tops
            for tier in range(1, top.tier + 1)
        ]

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
        return Pose.level(centre_m, self.skew_rad)

    def holes_m(self, slots: list[Slot]) -> Floats:
        """World positions (n × 3) of these containers' top apertures."""
        on_roof_m = np.array([(*hole_m, 0.0) for hole_m in self.size.top_holes_m])
        return np.vstack([self.pose(slot).to_world(on_roof_m) for slot in slots])
