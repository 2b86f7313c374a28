"""A jerk-limited move from rest to rest, shaped so that it leaves no swing."""

import math
from typing import Literal

from ruckig import InputParameter, Ruckig, Trajectory

from cranelab.control.params import DEFAULT_PARAMS, ShapingParams
from cranelab.core.axes import Axes
from cranelab.core.signals import Speeds
from cranelab.core.units import Vec2, Vec3

# Copies of the move, half a swing apart. Three also forgive a frequency that is 8% off.
_WEIGHTS = {"zv": (0.5, 0.5), "zvd": (0.25, 0.5, 0.25)}

Shaper = Literal["zv", "zvd"]


class ShapedMove:
    """A move of trolley and gantry through a ZV or ZVD input shaper: v(t) = Σ wₖ v₀(t − kπ/ω)."""

    def __init__(
        self,
        by_m: Vec2,
        axes: Axes,
        omega_radps: Vec3,
        shaper: Shaper,
        params: ShapingParams = DEFAULT_PARAMS.shaping,
    ) -> None:
        asked, drives = InputParameter(2), axes.horizontal[:2]
        asked.target_position = list(by_m)
        asked.max_velocity = [params.speed_share * drive.max_speed for drive in drives]
        asked.max_acceleration = [params.accel_share * drive.max_accel for drive in drives]
        asked.max_jerk = [params.jerk_share * drive.max_jerk for drive in drives]
        self._path = Trajectory(2)
        Ruckig(2).calculate(asked, self._path)
        self._weights = _WEIGHTS[shaper]
        self._apart_s = [math.pi / omega for omega in omega_radps[:2]]
        self.duration_s: float = self._path.duration + (len(self._weights) - 1) * max(self._apart_s)

    def speeds(self, time_s: float) -> Speeds:
        x_mps, y_mps = (
            sum(
                weight * self._path.at_time(own_s)[1][axis]
                for copy, weight in enumerate(self._weights)
                if 0 < (own_s := time_s - copy * apart_s) < self._path.duration
            )
            for axis, apart_s in enumerate(self._apart_s)
        )
        return Speeds(float(x_mps), float(y_mps))
