"""How far the load may go, sideways and down, before it comes too near a stack of the plan."""

import math
from typing import NamedTuple

from cranelab.control.state import State
from cranelab.core.crane import TWISTLOCK_REACH_M
from cranelab.core.signals import Lock
from cranelab.core.units import Vec2


class Envelope(NamedTuple):
    """The box around all that hangs, in the plan's frame."""

    centre_m: Vec2
    half_extent_m: Vec2
    underside_m: float

    @classmethod
    def of(cls, now: State) -> "Envelope":
        drives, size = now.telemetry, now.landing.container
        skew_rad, (half_x_m, half_y_m) = drives.position[2], size.half_extent_m
        turn = abs(math.sin(skew_rad - (now.block.heading_rad if now.block else 0.0)))
        feet_m = now.crane.feet_height_m(drives.rope_length_m, drives.rope_load_n)
        return cls(
            now.planned_at_m,
            (half_x_m + turn * half_y_m, half_y_m + turn * half_x_m),
            feet_m - (TWISTLOCK_REACH_M if drives.all_locks(Lock.OPEN) else size.height_m),
        )

    def grown(self, by_m: float) -> Vec2:
        return self.half_extent_m[0] + by_m, self.half_extent_m[1] + by_m


def sideways_room_m(
    now: State, load: Envelope, speeds: Vec2, beside_m: float, under_m: float, *, past_target: bool
) -> Vec2:
    """In x and y, in the direction of `speeds`, up to `beside_m` from a stack that is in the way.

    A stack is in the way if it reaches within `under_m` of the underside, as low as that may get.
    """
    rooms_m, lowest_m = [math.inf, math.inf], load.underside_m - now.braking_m - under_m
    axes, moving = now.crane.axes.main, now.telemetry.speed
    for stack in now.site.stacks:
        if stack.top_m <= lowest_m or (past_target and stack.place == now.landing.slot_m):
            continue
        gaps_m = stack.gaps_m(load.centre_m, load.grown(beside_m))
        for own, other in ((0, 1), (1, 0)):
            toward_m = stack.place[own] - load.centre_m[own]
            is_alongside = gaps_m[own] + beside_m < 0
            # The other axis may still be running, and so bring the stack into line.
            is_in_line = gaps_m[other] < axes[other].stopping_distance(moving[other])
            if is_in_line and (is_alongside or toward_m * speeds[own] > 0):
                rooms_m[own] = min(rooms_m[own], max(gaps_m[own], 0.0))
    return rooms_m[0], rooms_m[1]
