"""A controller with a wiring mistake, for showing that the `smoke` scenarios can fail."""

from cranelab.core.crane import CraneSpec
from cranelab.core.signals import Estimate, Speeds
from cranelab.core.units import Vec3
from cranelab.scenarios.controller import AntiswayController, law


class FlippedSign:
    """The built-in controller, which takes the trolley to run the other way."""

    def __init__(self) -> None:
        self.controller = law(AntiswayController())

    def reset(self, spec: CraneSpec) -> None:
        self.controller.reset(spec)

    def step(self, estimate: Estimate, goal: Vec3, applied: Speeds, dt_s: float) -> Speeds:
        # It ramps from the applied speed. Were only its answer flipped, the trolley would
        # dither on the spot instead of running off.
        return flipped(self.controller.step(estimate, goal, flipped(applied), dt_s))


def flipped(speeds: Speeds) -> Speeds:
    x, y, skew = speeds
    return Speeds(-x, y, skew)
