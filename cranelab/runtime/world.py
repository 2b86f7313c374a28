"""A scenario's simulated world, the same for a simulation, the emulator and a bench's twin."""

from collections.abc import Mapping

from cranelab.core.units import TICK_S
from cranelab.results.guard_scorer import GuardScorer
from cranelab.results.scorer import Scorer
from cranelab.runtime.timeline import Timeline, fault_entries, worker_entries
from cranelab.scenarios import Scenario, build, site
from cranelab.scenarios.changes import Change
from cranelab.sim.plant import Plant
from cranelab.sim.rig import SimRig
from cranelab.sim.shutter import Shutter
from cranelab.sim.truth import Air

WEATHER = ("wind_mps", "visibility_m", "light")


class World:
    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self.plant = scenario, new_plant(scenario)
        self.sim = SimRig(self.plant, TICK_S, scenario.seed, site.walks(scenario))

    def timeline(self, shutters: Mapping[str, Shutter]) -> Timeline:
        """Of the scenario's faults and workers."""
        scenario = self._scenario
        faults = fault_entries(scenario, shutters, self.plant)
        return Timeline([*faults, *worker_entries(scenario, self.sim.walks)])

    def apply(self, change: Change, now_s: float) -> None:
        """Gains and jogs are the operator's."""
        if change.label in WEATHER:
            update = {change.label: getattr(change, change.label)}
            weather = self._scenario.weather.model_copy(update=update)
            self._scenario = self._scenario.model_copy(update={"weather": weather})
        scenario, walks = self._scenario, self.sim.walks
        if change.wind_mps is not None:
            self.plant.wind.become(build.wind(scenario))
        elif change.label in WEATHER:
            visibility_m = build.visibility_m(scenario)
            self.sim.air = Air(visibility_m=visibility_m, light=scenario.weather.light)
        elif change.kick_mps is not None:
            self.plant.kick(change.kick_mps)
        elif change.worker:
            walks.append(site.walk(scenario, len(walks), change.worker))
            walks[-1].begin(now_s)


def new_plant(scenario: Scenario) -> Plant:
    spec = build.true_plant_spec(scenario)
    return Plant(
        spec,
        build.yard(scenario),
        build.wind(scenario),
        rope_length_m=build.start_rope_m(scenario, spec),
        start=build.start_pose(scenario, spec),
    )


def new_scorer(scenario: Scenario) -> Scorer:
    guard = new_guard_scorer(scenario) if scenario.is_guarded or scenario.workers else None
    return Scorer(build.legs(scenario), guard)


def new_guard_scorer(scenario: Scenario) -> GuardScorer:
    axes = build.plant_spec(scenario).axes
    return GuardScorer(site.unwatched_spec(scenario), axes, build.first_landing(scenario))
