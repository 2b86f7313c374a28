"""What a scenario's `changes` do to the simulated world."""

from cranelab.results.guard_scorer import GuardScorer
from cranelab.results.scorer import Scorer
from cranelab.scenarios import Scenario, build, site
from cranelab.scenarios.changes import Change
from cranelab.sim.plant import Plant
from cranelab.sim.rig import SimRig
from cranelab.sim.truth import Air

WEATHER = ("wind_mps", "visibility_m", "light")


class World:
    def __init__(self, scenario: Scenario, plant: Plant, rig: SimRig, scorer: Scorer) -> None:
        self._scenario, self._plant, self._rig, self._scorer = scenario, plant, rig, scorer

    def apply(self, change: Change, now_s: float) -> None:
        """Gains and jogs are the pilot's to follow."""
        if change.label in WEATHER:
            update = {change.label: getattr(change, change.label)}
            weather = self._scenario.weather.model_copy(update=update)
            self._scenario = self._scenario.model_copy(update={"weather": weather})
        scenario = self._scenario
        if change.wind_mps is not None:
            self._plant.wind.become(build.wind(scenario))
        elif change.label in WEATHER:
            visibility_m = build.visibility_m(scenario)
            self._rig.air = Air(visibility_m=visibility_m, light=scenario.weather.light)
        elif change.kick_mps is not None:
            self._plant.kick(change.kick_mps)
        elif change.worker:
            self._rig.walks.append(site.walk(scenario, len(self._rig.walks), change.worker))
            self._rig.walks[-1].begin(now_s)
            self._scorer.guard = self._scorer.guard or new_guard_scorer(scenario)


def new_guard_scorer(scenario: Scenario) -> GuardScorer:
    axes = build.plant_spec(scenario).axes
    return GuardScorer(site.unwatched_spec(scenario), axes, build.job(scenario))
