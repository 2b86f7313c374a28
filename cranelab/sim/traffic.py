"""What else is in the yard, for a person detector to get wrong. All is in the block's frame."""

import math
from dataclasses import dataclass

import numpy as np

from cranelab.core.pose import Pose
from cranelab.core.seeds import stream
from cranelab.core.sightlines import boxes_around
from cranelab.core.units import Floats, Vec2, Vec3
from cranelab.sim.yard import Yard

LANES_M = (3.0, 6.8)  # their middles, beyond the end of the block
_LAP_M = 150.0
_PUFF_LIFE_S = 9.0
# Centre and half size, with x ahead.
CAB = ((6.2, 0.0, 1.95), (1.0, 1.2, 1.15))
CHASSIS = ((0.0, 0.0, 1.15), (7.2, 1.2, 0.15))
CARGO = ((-2.0, 0.0, 2.6), (3.03, 1.22, 1.3))


@dataclass(frozen=True, slots=True, kw_only=True)
class Truck:
    lane_y_m: float
    speed_mps: float  # along x
    start_x_m: float
    laden: bool

    def pose(self, time_s: float) -> Pose:
        x_m = (self.start_x_m + self.speed_mps * time_s + _LAP_M / 2) % _LAP_M - _LAP_M / 2
        return Pose.level((x_m, self.lane_y_m, 0.0), math.pi * (self.speed_mps < 0))

    @property
    def boxes_m(self) -> Floats:
        return boxes_around((CAB, CHASSIS, CARGO)[: 2 + self.laden])


@dataclass(frozen=True, slots=True, kw_only=True)
class Puff:
    """Of dust or spray. It swells, drifts and thins out, over and over."""

    source_m: Vec2
    drift_mps: Vec2
    radius_m: float
    head_start: float  # as a share of its life

    def matrix(self, time_s: float) -> Floats:
        age = (time_s / _PUFF_LIFE_S + self.head_start) % 1
        radius_m = self.radius_m * max(math.sin(math.pi * age), 1e-4) ** 0.5
        matrix = np.diag((radius_m, radius_m, radius_m, 1.0))
        matrix[:2, 3] = np.add(self.source_m, np.multiply(self.drift_mps, age * _PUFF_LIFE_S))
        matrix[2, 3] = 0.7 * radius_m
        return matrix


@dataclass(frozen=True, slots=True, kw_only=True)
class Traffic:
    trucks: tuple[Truck, ...] = ()
    puffs: tuple[Puff, ...] = ()
    cones_m: tuple[Vec2, ...] = ()
    poles_m: tuple[Vec3, ...] = ()  # their tops


def draw_traffic(yard: Yard, *, trucks: int, cones: int, poles: int, dust: int) -> Traffic:
    end_m, rng = yard.size.half_extent_m[1], stream(yard.seed, "traffic")
    side_m = (yard.rows // 2 + 0.5) * yard.pitch_m[0]
    speeds_mps, firsts_m = rng.uniform(3, 6, 2), rng.uniform(0, _LAP_M, 2)
    spacing_m = _LAP_M / max(math.ceil(trucks / 2), 1)

    def off_the_lanes_m() -> Vec2:
        if rng.random() < 0.35:
            return rng.choice((-1, 1)) * (side_m + rng.uniform(0.8, 3)), rng.uniform(-end_m, end_m)
        return rng.uniform(-14, 14), end_m + rng.choice((0.9, 4.9, 8.8, 10.5)) + rng.uniform(
            -0.2, 0.2
        )

    return Traffic(
        trucks=tuple(
            Truck(
                lane_y_m=end_m + LANES_M[1 - index % 2],
                speed_mps=(-1) ** index * speeds_mps[index % 2],
                start_x_m=firsts_m[index % 2] + index // 2 * spacing_m,
                laden=bool(rng.random() < 0.5),
            )
            for index in range(trucks)
        ),
        cones_m=tuple(off_the_lanes_m() for _ in range(cones)),
        # Most are bollards and signposts, which are about a person's size.
        poles_m=tuple(
            (*off_the_lanes_m(), rng.uniform(1.0, 2.4) if rng.random() < 0.75 else 9.0)
            for _ in range(poles)
        ),
        puffs=tuple(
            Puff(
                source_m=(rng.uniform(-12, 12), end_m + rng.uniform(2, 9)),
                drift_mps=(rng.normal(0, 0.7), rng.normal(0, 0.2)),
                radius_m=rng.uniform(1.0, 2.2),
                head_start=rng.random(),
            )
            for _ in range(dust)
        ),
    )
