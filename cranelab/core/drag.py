"""The wind's force on a load."""

import math
from dataclasses import dataclass

from cranelab.core.containers import ContainerSize
from cranelab.core.units import WIND_DRAG_KGPM3, Vec2


@dataclass(frozen=True, slots=True, kw_only=True)
class DragModel:
    """A load's wind drag, ½ρ·Cd·A·|v|·v on its side and on its end."""

    side_m2: float
    end_m2: float
    centre_offset_m: float  # of the pressure on the side, along the load's own y

    def with_load(self, size: ContainerSize, exposed: float = 1.0) -> "DragModel":
        """The model with a container below. `exposed` is the share of its side force it feels."""
        end_m2 = 2 * size.half_extent_m[0] * size.height_m
        side_m2 = self.side_m2 + exposed * size.side_m2
        return DragModel(
            side_m2=side_m2, end_m2=self.end_m2 + end_m2, centre_offset_m=self.centre_offset_m
        )

    def load(self, air_mps: Vec2, heading_rad: float) -> tuple[float, float, float]:
        """World x and y force in N, and yaw torque in N m, for air moving relative to the load."""
        cos, sin = math.cos(heading_rad), math.sin(heading_rad)
        per_m2_mps = WIND_DRAG_KGPM3 * math.hypot(*air_mps)
        side_n = per_m2_mps * self.side_m2 * (cos * air_mps[0] + sin * air_mps[1])
        end_n = per_m2_mps * self.end_m2 * (cos * air_mps[1] - sin * air_mps[0])
        return (
            cos * side_n - sin * end_n,
            sin * side_n + cos * end_n,
            -self.centre_offset_m * side_n,
        )
