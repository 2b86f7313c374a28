"""The simulated crane's true values."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from cranelab.core.axes import Axes
from cranelab.core.drag import DragModel
from cranelab.core.units import Vec2
from cranelab.sim.drive import DriveNonidealities
from cranelab.sim.ropes import Reeving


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
    nonidealities: Mapping[str, DriveNonidealities] = field(default_factory=dict)  # by axis
    target_centre_m: Vec2 = (0.0, 0.0)  # of its mass, from its middle
