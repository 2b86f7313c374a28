"""The true state of the world. It reaches the renderer, the scorer and the ideal sensor only."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cranelab.core.units import Floats, Vec2, Vec3

TimeOfDay = Literal["day", "dusk", "night"]


@dataclass(frozen=True, slots=True)
class Pose:
    position_m: Vec3
    quaternion: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 1.0)  # x, y, z, w

    @classmethod
    def level(cls, position_m: Vec3, heading_rad: float) -> "Pose":
        return cls(position_m, (0.0, 0.0, math.sin(heading_rad / 2), math.cos(heading_rad / 2)))

    @property
    def heading_rad(self) -> float:
        x, y, z, w = self.quaternion
        return math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))

    @property
    def matrix(self) -> Floats:
        """4 × 4, from the body's frame to the world's."""
        (x, y, z, w), (px, py, pz) = self.quaternion, self.position_m
        return np.array(
            [
                [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w), px],
                [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w), py],
                [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y), pz],
                [0.0, 0.0, 0.0, 1.0],
            ]
        )

    def to_world(self, points_m: Floats) -> Floats:
        return transform(self.matrix, points_m)

    def point_m(self, x_m: float, y_m: float, z_m: float) -> Vec3:
        """`to_world` for one point, without the cost of arrays."""
        (x, y, z, w), (px, py, pz) = self.quaternion, self.position_m
        tx, ty, tz = 2 * (y * z_m - z * y_m), 2 * (z * x_m - x * z_m), 2 * (x * y_m - y * x_m)
        return (
            px + x_m + w * tx + y * tz - z * ty,
            py + y_m + w * ty + z * tx - x * tz,
            pz + z_m + w * tz + x * ty - y * tx,
        )

    def toward(self, other: "Pose", share: float) -> "Pose":
        """Interpolate between poses that are a small turn apart."""
        if other is self:
            return self
        x, y, z, qx, qy, qz, qw = [
            mine + share * (theirs - mine)
            for mine, theirs in zip(
                self.position_m + self.quaternion, other.position_m + other.quaternion, strict=True
            )
        ]
        norm = math.hypot(qx, qy, qz, qw)
        return Pose((x, y, z), (qx / norm, qy / norm, qz / norm, qw / norm))


def transform(matrix: Floats, points_m: Floats) -> Floats:
    return points_m @ matrix[:3, :3].T + matrix[:3, 3]


@dataclass(frozen=True, slots=True, kw_only=True)
class Touch:
    """A contact, with the state at the physics step in which it began."""

    time_s: float
    what: str  # in words
    on_target: bool
    spreader: Pose  # or the load's underside, if that is what touched
    descent_mps: float
    swing_m: float
    by_load: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Worker:
    pose: Pose  # of the floor under it, facing along x
    gait_rad: float = 0.0  # 0 as the left heel strikes
    walking: float = 0.0  # 0 to 1
    crouching: float = 0.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Air:
    visibility_m: float  # through both the fog and the rain
    light: TimeOfDay


@dataclass(frozen=True, slots=True, kw_only=True)
class Truth:
    time_s: float
    spreader: Pose  # of the middle of its feet
    target: Pose  # of the middle of its castings' tops
    trolley: Pose  # of the middle of the upper sheaves, turned by the skew drive
    velocity_mps: Vec3 = (0.0, 0.0, 0.0)  # the spreader's
    spin_radps: Vec3 = (0.0, 0.0, 0.0)
    wind_mps: Vec2 = (0.0, 0.0)
    touches: tuple[Touch, ...] = ()  # those that began since the last snapshot
    drives_mps: float = 0.0  # how fast the fastest drive moves any part of the load
    workers: tuple[Worker, ...] = ()
    air: Air | None = None  # once it is no longer the scene's
    # From when the target is carried toward the container that it is to stand on:
    underside: Pose | None = None  # the target's
    base: Pose | None = None  # that container's top
    swing_m: float = 0.0  # the amplitude, if the drives stopped now

    @property
    def approach(self) -> tuple[Pose, Pose]:
        """What is being landed, and what on."""
        return (
            (self.underside, self.base)
            if self.underside and self.base
            else (self.spreader, self.target)
        )


def between_ticks(history: Sequence[Truth], tick_s: float, time_s: float) -> Truth:
    """From snapshots one tick apart, the newest last."""
    ticks_ago = min(max((history[-1].time_s - time_s) / tick_s, 0.0), len(history) - 1)
    later, earlier = history[-1 - math.floor(ticks_ago)], history[-1 - math.ceil(ticks_ago)]
    return Truth(
        time_s=time_s,
        spreader=later.spreader.toward(earlier.spreader, ticks_ago % 1),
        target=later.target.toward(earlier.target, ticks_ago % 1),
        trolley=later.trolley,
        velocity_mps=later.velocity_mps,
        spin_radps=later.spin_radps,
        wind_mps=later.wind_mps,
        underside=later.underside,
        base=later.base,
        air=earlier.air,
        workers=history[-1 - round(ticks_ago)].workers,
    )
