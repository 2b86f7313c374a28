"""A controller with a planted fault, for the failure search to find."""

import math

from cranelab.core.crane import CraneSpec
from cranelab.core.signals import Estimate, Speeds
from cranelab.core.units import Vec3
from cranelab.scenarios.controller import AntiswayController, law

# Each key's range, and the share of the way through it at which the fault is worst.
RANGES = {
    "crane.spreader_mass_kg": (8000, 20_000, 0.3),
    "crane.trolley.lag_ms": (50, 200, 0.65),
    "crane.gantry.accel_mps2": (0.2, 0.4, 0.7),
    "weather.wind_mps": (0, 4, None),  # it plays no part
}
_PEAK_M, _WIDTH = 0.02, 0.3


class Planted:
    """The built-in one, aiming off by more the nearer the crane is to one particular crane."""

    def reset(self, spec: CraneSpec) -> None:
        self._controller, axes = law(AntiswayController()), spec.axes
        self._controller.reset(spec)
        crane = (spec.spreader_mass_kg, 1000 * axes.trolley.lag_s, axes.gantry.max_accel)
        away = math.hypot(
            *(
                (value - low) / (high - low) - (worst or 0)
                for value, (low, high, worst) in zip(crane, RANGES.values(), strict=False)
            )
        )
        self._off_m = _PEAK_M / (1 + (away / _WIDTH) ** 2)

    def step(self, estimate: Estimate, goal: Vec3, applied: Speeds, dt_s: float) -> Speeds:
        return self._controller.step(estimate, (goal[0] + self._off_m, *goal[1:]), applied, dt_s)
