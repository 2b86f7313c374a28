"""Where each worker is, from the path that it was given. Paths are in the block's frame."""

import bisect
import math
from collections.abc import Sequence

import numpy as np

from cranelab.core.coverage import STATURE_M, is_open
from cranelab.core.crane import SHEAVE_HEIGHT_M
from cranelab.core.pose import Pose, transform
from cranelab.core.seeds import stream
from cranelab.core.sightlines import Obstacles
from cranelab.core.units import Vec2
from cranelab.core.zones import from_load_m
from cranelab.scenarios.paths import along_m
from cranelab.sim.figure import build_of, stride_m
from cranelab.sim.truth import Touch, Truth, Worker
from cranelab.sim.yard import Yard

_EASE_S = 0.3  # of the limbs, into a walk and out of it
_CROUCH_S = 0.8
_CHEST_M = 0.14  # half its depth
_RANDOM_LEGS = 12


class Walk:
    """It stands at its first point until it begins, and at its last for good."""

    def __init__(
        self,
        yard: Yard,
        index: int,
        path_m: Sequence[Vec2],
        *,
        floor_m: float,
        speed_mps: float,
        waits_s: Sequence[float],
        crouches: bool,
    ) -> None:
        on_floor_m = np.column_stack((path_m, np.full(len(path_m), floor_m)))
        self._points_m = transform(np.linalg.inv(yard.from_world), on_floor_m)
        legs_m = np.diff(self._points_m[:, :2], axis=0)
        self._headings_rad = np.arctan2(legs_m[:, 1], legs_m[:, 0]).tolist() or [
            stream(yard.seed, f"heading of worker {index}").uniform(0, 2 * math.pi)
        ]
        walks_s = np.linalg.norm(legs_m, axis=1) / speed_mps
        # It leaves each point and reaches the next, in turn.
        spans_s = np.column_stack((waits_s[: len(walks_s)], walks_s)).ravel()
        self._turns_s = [-math.inf, *spans_s.cumsum().tolist(), math.inf]
        self._gait_radps = 2 * math.pi * speed_mps / stride_m(build_of(yard.seed, index), speed_mps)
        self._crouches, self._index, self._half_m = crouches, index, yard.size.half_extent_m
        self._began_s: float | None = None

    def begin(self, now_s: float) -> None:
        self._began_s = now_s

    def at(self, now_s: float) -> Worker:
        time_s = -_CROUCH_S if self._began_s is None else now_s - self._began_s
        span = bisect.bisect_right(self._turns_s, time_s) - 1
        point, walking = divmod(span, 2)
        from_s, to_s = self._turns_s[span : span + 2]
        at_m, to_change_s = self._points_m[point], min(time_s - from_s, to_s - time_s)
        if walking:
            at_m = at_m + (self._points_m[point + 1] - at_m) * (time_s - from_s) / (to_s - from_s)
        heading_rad = self._headings_rad[point if walking else max(point - 1, 0)]
        x_m, y_m, z_m = at_m.tolist()
        return Worker(
            pose=Pose.level((x_m, y_m, z_m), heading_rad),
            gait_rad=self._gait_radps * time_s % (2 * math.pi),
            walking=1.0 if walking else max(1 - to_change_s / _EASE_S, 0.0),
            crouching=min(max(to_change_s - _EASE_S, 0.0) / _CROUCH_S, 1.0)
            if self._crouches and not walking
            else 0.0,
        )

    def blow(self, truth: Truth) -> Touch | None:
        """Whether the spreader or its load, taken as a slab of its plan, is on this worker."""
        spreader, floor_m = truth.spreader, self._points_m[0, 2]
        lowest_m = (truth.underside or spreader).position_m[2]
        if spreader.position_m[2] <= floor_m - SHEAVE_HEIGHT_M or lowest_m >= floor_m + STATURE_M:
            return None
        load = (*spreader.position_m[:2], spreader.heading_rad)
        if from_load_m(self._half_m, load, self.at(truth.time_s).pose.position_m[:2]) > _CHEST_M:
            return None
        return Touch(
            time_s=truth.time_s,
            what=f"the {'load' if truth.underside else 'spreader'} hit worker {self._index}",
            on_target=False,
            spreader=spreader,
            descent_mps=-truth.velocity_mps[2],
            swing_m=0.0,
        )


def random_path_m(yard: Yard, index: int, obstacles: Sequence[Obstacles]) -> list[Vec2]:
    """From well away, then here and there over the open ground around the block's end."""
    rng, end_m = stream(yard.seed, f"path of worker {index}"), yard.size.half_extent_m[1]
    path_m = [(float(rng.choice((-24, 24))), end_m + rng.uniform(2, 10))]
    to_world = np.linalg.inv(yard.from_world)
    while len(path_m) <= _RANDOM_LEGS:
        goal_m = (rng.uniform(-24, 24), end_m + rng.uniform(-6, 14))
        steps_m = along_m((path_m[-1], goal_m))
        if is_open(transform(to_world, np.pad(steps_m, ((0, 0), (0, 1)))), obstacles).all():
            path_m.append(goal_m)
    return path_m
