"""The true state of the world. It reaches the renderer, the scorer and the ideal sensor only."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from cranelab.core.pose import Pose
from cranelab.core.units import Vec2, Vec3

TimeOfDay = Literal["day", "dusk", "night"]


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
