"""What the autopilot believes about its crane."""

import math
from dataclasses import dataclass, replace

from cranelab.core.axes import Axes
from cranelab.core.camera import SpreaderCamera
from cranelab.core.job import Landing
from cranelab.core.units import Vec2

# The spreader's frame has its origin in the middle of the plane of its four feet.
TWISTLOCK_REACH_M = 0.11  # the points hang this far below the feet
SHEAVE_HEIGHT_M = 1.3  # the ropes hold the spreader this far above them
PICK_TOLERANCE_M = 0.025  # how far off a twistlock's point can be and still find its hole
STACK_TOLERANCE_M = (0.025, 0.038)  # across and along, as ISO 1496-1 tests a stack
LIFT_HEIGHT_M = 0.3  # the spreader rises this far to finish a pick or a set-down
SPREADER_DROP_M = 0.7  # of its centre of mass, below its sheaves


@dataclass(frozen=True, slots=True, kw_only=True)
class Splay:
    """Ropes that are not parallel. Spacings are halves, in x and y."""

    lower_m: Vec2
    upper_m: Vec2
    drop_m: float = SPREADER_DROP_M  # of the centre of all that hangs, below the lower sheaves

    def height_m(self, rope_length_m: float) -> float:
        return math.sqrt(max(rope_length_m**2 - math.dist(self.lower_m, self.upper_m) ** 2, 0.0))


@dataclass(frozen=True, slots=True, kw_only=True)
class CraneSpec:
    """Believed values. The simulated plant keeps its true ones apart from these."""

    axes: Axes
    laden_hoist_speed_mps: float
    trolley_height_m: float  # of the upper sheaves, above the ground
    spreader_mass_kg: float
    wind_area_m2: float  # of the bare spreader's larger side
    rope_stiffness_n: float  # EA of the falls at one corner
    skew_frequency_ratio: float  # skew over sway: the ropes' radius over the radius of gyration
    cameras: tuple[SpreaderCamera, ...]
    rope_offset_m: float = 0.0  # how much longer the pendulum is than the encoder says
    splay: Splay | None = None

    def feet_height_m(self, rope_length_m: float, rope_load_n: float) -> float:
        """Height of the spreader's feet above the ground, from the hoist's encoder."""
        stretched_m = rope_length_m * (1 + rope_load_n / (4 * self.rope_stiffness_n))
        drop_m = self.splay.height_m(stretched_m) if self.splay else stretched_m
        return self.trolley_height_m - drop_m - SHEAVE_HEIGHT_M

    def laden(self, landing: Landing) -> "CraneSpec":
        """With the job's container as a part of the spreader."""
        size, mass_kg, splay = (
            landing.container,
            self.spreader_mass_kg + landing.gross_kg,
            self.splay,
        )
        if splay:
            lower_by_m = SHEAVE_HEIGHT_M + size.height_m / 2 - splay.drop_m
            splay = replace(splay, drop_m=splay.drop_m + lower_by_m * landing.gross_kg / mass_kg)
        hoist = replace(self.axes.hoist, max_speed=self.laden_hoist_speed_mps)
        return replace(
            self,
            axes=self.axes.replaced(hoist=hoist),
            spreader_mass_kg=mass_kg,
            wind_area_m2=self.wind_area_m2 + size.side_m2,
            splay=splay,
        )
