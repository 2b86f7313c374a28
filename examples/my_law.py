"""A controller of your own. `cranelab run examples/my-law.yaml` runs it."""

from cranelab.core.crane import CraneSpec
from cranelab.core.signals import Estimate, Speeds
from cranelab.core.units import Vec3, clamp


class MyLaw:
    """Heads for the goal, and chases the swing to damp it."""

    def __init__(self, approach_per_s: float = 0.25, chase_per_s: float = 0.8) -> None:
        self.approach_per_s, self.chase_per_s = approach_per_s, chase_per_s

    def reset(self, spec: CraneSpec) -> None:
        self.axes = spec.axes.horizontal

    def step(self, estimate: Estimate, goal: Vec3, applied: Speeds, dt_s: float) -> Speeds:
        speeds = []
        for i, axis in enumerate(self.axes):
            wanted = self.approach_per_s * (goal[i] - estimate.error[i])
            wanted += self.chase_per_s * estimate.sway[i]
            speeds.append(applied[i] + clamp(wanted - applied[i], axis.max_accel * dt_s))
        return Speeds(*speeds)
