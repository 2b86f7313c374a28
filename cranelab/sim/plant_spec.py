"""The simulated crane's true values."""

import math
from dataclasses import dataclass

from cranelab.core.crane import SHEAVE_HEIGHT_M, Axes
from cranelab.core.units import GRAVITY_MPS2, Vec2
from cranelab.sim.ropes import Reeving
from cranelab.sim.truth import Pose
from cranelab.sim.wind import Sail, Wind


@dataclass(frozen=True, slots=True, kw_only=True)
class PlantSpec:
    axes: Axes
    reeving: Reeving
    trolley_height_m: float
    spreader_mass_kg: float
    target_mass_kg: float
    sway_damping_ratio: float
    sail: Sail
    step_s: float

    def hanging_pose(self, rope_length_m: float, sway_rad: Vec2, wind: Wind) -> Pose:
        """A level spreader, `sway_rad` away from where the mean wind would hold it."""
        weight_n = self.spreader_mass_kg * GRAVITY_MPS2
        push_n = self.sail.load(wind.mean_mps, 0.0)
        x_slope, y_slope = (
            math.tan(sway_rad[axis] + math.atan(push_n[axis] / weight_n)) for axis in range(2)
        )
        drop_m = rope_length_m / math.hypot(x_slope, y_slope, 1)
        x_m, y_m = x_slope * drop_m, y_slope * drop_m
        return Pose((x_m, y_m, self.trolley_height_m - drop_m - SHEAVE_HEIGHT_M))
