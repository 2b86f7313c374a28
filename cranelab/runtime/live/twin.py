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
        self._is_real = [axis.profile != "sim" for axis in rig.by_axis.values()]

    def catch_up(self, now_s: float, real: Telemetry | None) -> None:
        """Until the simulated clock is at `now_s`."""
        for index, drive in enumerate(self._plant.drives):
            if self._is_real[index] and real and real.is_fresh(now_s, 1.0):
                behind = real.positions[index] + real.speeds[index] * (
                    self.sim.now_s - real.measured_s
                )
                behind -= drive.position
                drive.force(real.speeds[index] + clamp(_CATCH_UP_PER_S * behind, _MAX_CATCH_UP))
            elif self._is_real[index]:
                drive.force(0.0)
        while self.sim.now_s < now_s - TICK_S / 2:
            self.sim.advance()
