"""A shaped move to a point of the yard, made by the plan alone and with no target in sight."""

from typing import NamedTuple, Self

from cranelab.control.params import ShapingParams
from cranelab.control.planning.shaping import ShapedMove, Shaper
from cranelab.control.safety.limits import SafetyLimits
from cranelab.control.state import State
from cranelab.core.crane_model import frequencies_radps
from cranelab.core.signals import Speeds
from cranelab.core.units import Vec2


class UnseenMove(NamedTuple):
    began_s: float
    path: ShapedMove

    @classmethod
    def to(
        cls,
        goal_m: Vec2,
        height_m: float,
        now: State,
        limits: SafetyLimits,
        shaper: Shaper,
        params: ShapingParams,
    ) -> Self:
        """From rest. It is shaped for the swing at `height_m`, and kept to the present limits."""
        x_m, y_m, _ = now.telemetry.position
        rope_m = now.telemetry.rope_length_m + now.height_m - height_m
        by_m, axes = (goal_m[0] - x_m, goal_m[1] - y_m), now.crane.axes.capped(*limits.speeds[:2])
        path = ShapedMove(by_m, axes, frequencies_radps(now.crane, rope_m), shaper, params)
        return cls(now.now_s, path)

    def share_done(self, now_s: float) -> float:
        return (now_s - self.began_s) / self.path.duration_s

    def speeds(self, now_s: float) -> Speeds:
        return self.path.speeds(now_s - self.began_s)
