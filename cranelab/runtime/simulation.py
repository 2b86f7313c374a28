"""A scenario made into a simulated rig, with the loop closed around it."""

import random
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Self

import numpy as np

from cranelab.core.protocols import Controller, Pilot
from cranelab.core.signals import Tick
from cranelab.core.units import TICK_S
from cranelab.results.guard_scorer import GuardScorer
from cranelab.results.result import Result, judge
from cranelab.results.scorer import Scorer
from cranelab.results.set_down_scorer import SetDownScorer
from cranelab.runtime.loop import Loop
from cranelab.runtime.own_detectors import Watched
from cranelab.runtime.sensors import Sensors
from cranelab.runtime.timeline import Timeline, fault_entries, worker_entries
from cranelab.scenarios import Scenario, build, site
from cranelab.scenarios.controller import OwnController
from cranelab.sim.plant import Plant
from cranelab.sim.rig import SimRig
from cranelab.sim.scene import RendererChoice
from cranelab.sim.truth import Truth
from cranelab.sim.walks import Walk


class Simulation:
    """Use it as a context manager: `step` until `finished`, then take the `result`."""

    def __init__(
        self,
        scenario: Scenario,
        *,
        renderer: RendererChoice = "auto",
        controller: Controller | None = None,
        pilot: Pilot | None = None,
        on_tick: Callable[[Tick, Truth], None] | None = None,
    ) -> None:
        self.scenario = scenario
        self._on_tick = on_tick
        self._busy_s = 0.0
        _seed_their_code(scenario)
        walks = site.walks(scenario)
        self._scorer = new_scorer(scenario, walks)
        shutters = site.shutters(scenario)
        with ExitStack() as resources:
            plant = new_plant(scenario)
            resources.callback(plant.close)
            faults = fault_entries(scenario, shutters, plant)
            self._timeline = Timeline([*faults, *worker_entries(scenario, walks)])
            self._rig = SimRig(plant, TICK_S, scenario.seed, walks)
            self._sensors = Sensors(
                scenario, site.briefing(scenario), self._rig.truth_at, shutters, renderer, resources
            )
            watched = Watched(self._sensors)
            self._loop = Loop(
                clock=self._rig,
                sensor=watched,
                rig_state=watched.rig_state,
                drives=self._rig,
                autopilot=pilot or site.autopilot(scenario, controller),
                timeline=self._timeline,
                listeners=[self._listen],
            )
            self._resources = resources.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._resources.close()

    @property
    def truth(self) -> Truth:
        return self._rig.truth

    @property
    def finished(self) -> bool:
        return self._scorer.ended or self._scorer.now_s >= self.scenario.timeout_s - 1e-9

    def step(self) -> Tick:
        started_s = time.perf_counter()
        tick = self._loop.step()
        self._busy_s += time.perf_counter() - started_s
        return tick

    def result(self) -> Result:
        return judge(
            self.scenario,
            self._scorer,
            injected=self._timeline.history,
            realtime_factor=self._rig.now_s / max(self._busy_s, 1e-9),
            renderer=self._sensors.renderer_name,
            model_hashes=self._sensors.model_hashes,
        )

    def _listen(self, tick: Tick) -> None:
        self._scorer.observe(tick, self.truth)
        if self._on_tick is not None:
            self._on_tick(tick, self.truth)


def _seed_their_code(scenario: Scenario) -> None:
    """Ours never uses the global generators, but a user's may, and must be repeatable too."""
    if isinstance(scenario.controller, OwnController) or scenario.perception.own_detectors:
        random.seed(scenario.seed)
        np.random.seed(scenario.seed % 2**32)  # noqa: NPY002


def new_plant(scenario: Scenario) -> Plant:
    spec = build.true_plant_spec(scenario)
    return Plant(
        spec,
        build.yard(scenario),
        build.wind(scenario),
        rope_length_m=build.start_rope_m(scenario, spec),
        start=build.start_pose(scenario, spec),
    )


def new_scorer(scenario: Scenario, walks: Sequence[Walk]) -> Scorer:
    job = build.job(scenario)
    guard = GuardScorer(site.unwatched_spec(scenario), build.plant_spec(scenario).axes, job)
    kind = Scorer if scenario.task == "pick" else SetDownScorer
    return kind(job, guard if scenario.is_guarded or walks else None)
