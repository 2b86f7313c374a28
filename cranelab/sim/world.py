"""A scenario's simulated world, the same for a simulation, the emulator and a bench's twin."""

from cranelab.core.units import TICK_S
from cranelab.scenarios import Scenario
from cranelab.scenarios.changes import Change
from cranelab.sim.realise.crane import new_plant
from cranelab.sim.realise.weather import true_visibility_m, true_wind
from cranelab.sim.realise.yard import first_walks, walk_of
from cranelab.sim.rig import SimRig
from cranelab.sim.truth import Air

WEATHER = ("wind_mps", "visibility_m", "light")


class World:
    """The plant and the workers, realised from the nominal values, the errors and the seed."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self.plant = scenario, new_plant(scenario)
        self.sim = SimRig(self.plant, TICK_S, scenario.seed, first_walks(scenario))

    def apply(self, change: Change, now_s: float) -> None:
        """Gains and jogs are the operator's."""
        if change.label in WEATHER:
            update = {change.label: getattr(change, change.label)}
            weather = self._scenario.weather.model_copy(update=update)
            self._scenario = self._scenario.model_copy(update={"weather": weather})
        scenario, walks = self._scenario, self.sim.walks
        if change.wind_mps is not None:
            self.plant.wind.become(true_wind(scenario))
        elif change.label in WEATHER:
            visibility_m = true_visibility_m(scenario)
            self.sim.air = Air(visibility_m=visibility_m, light=scenario.weather.light)
        elif change.kick_mps is not None:
            self.plant.kick(change.kick_mps)
        elif change.worker:
            walks.append(walk_of(scenario, len(walks), change.worker))
            walks[-1].begin(now_s)
