"""The simulated crane on a bench. It has the `sim` parts, and its other axes copy the real ones."""

from cranelab.core.signals import Telemetry
from cranelab.core.units import TICK_S, clamp
from cranelab.scenarios import Scenario
from cranelab.scenarios.rig import Rig
from cranelab.sim.world import World

_CATCH_UP_PER_S, _MAX_CATCH_UP = 2.0, 0.1


class Twin:
    def __init__(self, scenario: Scenario, rig: Rig) -> None:
        world = World(scenario)
        self._plant, self.sim = world.plant, world.sim
        self._real = [name for name, axis in rig.by_axis.items() if axis.profile != "sim"]

    def catch_up(self, now_s: float, real: Telemetry | None) -> None:
        """Until the simulated clock is at `now_s`."""
        for name in self._real:
            drive = self._plant.drives[name]
            if real and real.is_fresh(now_s, 1.0):
                speed = real.speed_of(name)
                behind = real.position_of(name) + speed * (self.sim.now_s - real.measured_s)
                behind -= drive.position
                drive.force(speed + clamp(_CATCH_UP_PER_S * behind, _MAX_CATCH_UP))
            else:
                drive.force(0.0)
        while self.sim.now_s < now_s - TICK_S / 2:
            self.sim.advance()
