"""A block of stacked containers around the target."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from cranelab.core.containers import ContainerSize
from cranelab.core.seeds import stream
from cranelab.core.units import Floats, Vec2, Vec3
from cranelab.sim.spreader import OUTRIGGER_M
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
    base: Slot | None = None  # what the target is to be set on
    askew_m: float = 0.0  # the most that the top of each stack is shifted, turned and tilted
    askew_rad: float = 0.0
    tilt_m: float = 0.0
    unstated_tier: int | None = None  # of the stacks further off; by default, drawn from the seed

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
    def is_close_packed(self) -> bool:
        """Whether one row shelters the next."""
        return self.row_gap_m <= 1.0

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
                drawn = self.unstated_tier or drawn
                if self.base and abs(row - self.base.row) <= 1 and abs(bay - self.base.bay) <= 1:
                    drawn = self.tier
                tops.append(Slot(row, bay, near.get(row, drawn)))
        return [top for top in tops if top.tier > 0]

    @cached_property
    def slots(self) -> list[Slot]:
        return [
            Slot(top.row, top.bay, tier)
            for top in self.stack_tops
            for tier in range(1, top.tier + 1)
        ] + [self.target] * self.starts_carried

    @cached_property
    def misplaced(self) -> dict[Slot, Pose]:
        """Those that do not stand square, each from its own place."""
        poses = {}
        half_x_m, half_y_m = self.size.half_extent_m
        for top in self.stack_tops if self.askew_m or self.askew_rad or self.tilt_m else ():
            x, y, turn, side, end = stream(self.seed, f"askew {top}").uniform(-1, 1, 5).tolist()
            tilts_rad = (end * self.tilt_m / (4 * half_y_m), side * self.tilt_m / (4 * half_x_m))
            rise_m = (abs(side) + abs(end)) * self.tilt_m / 4  # its lowest corner stays down
            quaternion = Rotation.from_rotvec((*tilts_rad, turn * self.askew_rad)).as_quat()
            poses[top] = Pose(
                (x * self.askew_m, y * self.askew_m, rise_m), tuple(quaternion.tolist())
            )
        return poses

    def top_beside_m(self, row: int) -> float:
        """Of a stack in the target's bay."""
        tiers = [top.tier for top in self.stack_tops if (top.row, top.bay) == (row, 0)]
        return sum(tiers) * self.size.height_m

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

    def holes_m(self, slots: list[Slot]) -> Floats:
        """World positions (n × 3) of these containers' top apertures."""
        on_roof_m = np.array([(*hole_m, 0.0) for hole_m in self.size.top_holes_m])
        return np.vstack([self.pose(slot).to_world(on_roof_m) for slot in slots])
