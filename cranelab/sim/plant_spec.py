"""The simulated crane's true values."""

import math
from dataclasses import dataclass

from cranelab.core.containers import ContainerSize
from cranelab.core.crane import SHEAVE_HEIGHT_M, Axes, AxisSpec, Splay
from cranelab.core.units import GRAVITY_MPS2, Vec2
from cranelab.sim.drive import DriveNonidealities
from cranelab.sim.ropes import Reeving
from cranelab.sim.truth import Pose
from cranelab.sim.wind import DragModel, Wind


@dataclass(frozen=True, slots=True, kw_only=True)
class PlantSpec:
    axes: Axes
    reeving: Reeving
    trolley_height_m: float
    spreader_mass_kg: float
    target_mass_kg: float
    sway_damping_ratio: float
    drag_model: DragModel
    step_s: float
    nonidealities: tuple[DriveNonidealities, ...] = (DriveNonidealities(),) * 4  # of each axis
    side_shift: AxisSpec | None = None
    target_centre_m: Vec2 = (0.0, 0.0)  # of its mass, from its middle

    def hanging_pose(
        self, rope_length_m: float, sway_rad: Vec2, wind: Wind, load: ContainerSize | None = None
    ) -> Pose:
        """A level spreader, `sway_rad` away from where the mean wind would hold it."""
        weight_n = (self.spreader_mass_kg + (self.target_mass_kg if load else 0.0)) * GRAVITY_MPS2
        wind_n = (self.drag_model.with_load(load) if load else self.drag_model).load(
            wind.mean_mps, 0.0
        )
        lower_m = self.reeving.sheaves_m
        splay = Splay(lower_m=lower_m, upper_m=self.reeving.upper_m or lower_m)
        x_slope, y_slope = (
            math.tan(sway_rad[axis] + math.atan(wind_n[axis] / weight_n)) for axis in range(2)
        )
        drop_m = splay.height_m(rope_length_m) / math.hypot(x_slope, y_slope, 1)
        x_m, y_m = x_slope * drop_m, y_slope * drop_m
        # Splayed ropes tilt it as it swings: the side that leads goes down.
        x_tilt, y_tilt = (
            upper / lower - 1 for upper, lower in zip(splay.upper_m, lower_m, strict=True)
        )
        half_turn = (-y_tilt * y_slope / 2, x_tilt * x_slope / 2, 0.0, 1.0)
        norm = math.hypot(*half_turn)
        qx, qy, qz, qw = (part / norm + 0.0 for part in half_turn)
        sheaves = Pose((x_m, y_m, self.trolley_height_m - drop_m), (qx, qy, qz, qw))
        return Pose(sheaves.point_m(0.0, 0.0, -SHEAVE_HEIGHT_M), sheaves.quaternion)
