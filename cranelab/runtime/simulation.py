"""A scenario made into a simulated rig, with the loop closed around it."""

import random
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import Any, Self

import numpy as np

from cranelab.core.errors import InputError
from cranelab.core.fields import Section
from cranelab.core.protocols import Commander, Controller
from cranelab.core.signals import Frame, Tick
from cranelab.results.result import Result, judge
from cranelab.runtime.assembly import autopilot_for
from cranelab.runtime.episode import Episode
from cranelab.runtime.own_detectors import Watched
from cranelab.runtime.rigs.assembled import AssembledRig
from cranelab.runtime.scorers import new_guard_scorer, new_scorer
from cranelab.runtime.scripted_operator import ScriptedOperator
from cranelab.runtime.sensors import Sensors, Tapped
from cranelab.runtime.timeline import fault_entries, timeline_of
from cranelab.scenarios import Scenario
from cranelab.scenarios.changes import Change
from cranelab.scenarios.controller import OwnController, law, with_params
from cranelab.scenarios.document import Document
from cranelab.scenarios.faults import Fault
from cranelab.scenarios.feasibility import change_conflict, fault_conflicts
from cranelab.scenarios.nominal import nominal_config
from cranelab.scenarios.problems import Model, validated
from cranelab.scenarios.schema import MAX_WORKERS
from cranelab.sim.realise.cameras import new_shutters
from cranelab.sim.scene import RendererChoice
from cranelab.sim.truth import Truth
from cranelab.sim.world import World

MAX_LIVE = 1000  # so that the scenario still fits in a file


class Simulation:
    """Use it as a context manager: `run` it, or `step` until `finished` and take the `result`."""

    def __init__(
        self,
        scenario: Scenario,
        *,
        renderer: RendererChoice = "auto",
        controller: Controller | None = None,
        commander: Commander | None = None,
        on_tick: Callable[[Tick, Truth], None] | None = None,
        on_frame: Callable[[str, Frame], None] = lambda camera, frame: None,
    ) -> None:
        self.scenario = scenario
        self._on_tick = on_tick
        self._busy_s = self._stepped_s = 0.0
        self._sequel: deque[tuple[Tick, Truth]] = deque()  # from the move's end to a collision
        _seed_their_code(scenario)
        self._scorer, self._shutters = new_scorer(scenario), new_shutters(scenario)
        with ExitStack() as resources:
            self._world = World(scenario)
            self._rig = resources.enter_context(closing(self._world.sim))
            self._timeline = timeline_of(scenario, self._world, self._shutters)
            self._sensors = Sensors(
                scenario,
                nominal_config(scenario),
                self._rig.truth_at,
                self._shutters,
                renderer,
                resources,
                camera=lambda mount, rendered: Tapped(rendered(), partial(on_frame, mount.name)),
            )
            self._watched = watched = Watched(self._sensors)
            autopilot = autopilot_for(scenario, controller=controller)
            self._operator = ScriptedOperator(autopilot, scenario.controller)
            self._episode = Episode(
                AssembledRig(self._rig, self._rig, watched, watched.rig_state),
                commander or autopilot,
                self._timeline,
                [lambda tick: self._scorer.observe(tick, self._rig.truth)],
            )
            for change in scenario.changes:
                self._schedule(change)
            self._resources = resources.pop_all()
        self._truth = self._rig.truth

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._resources.close()

    @property
    def truth(self) -> Truth:
        """What the next tick will find."""
        return self._sequel[0][1] if self._sequel else self._truth

    def truth_at(self, time_s: float) -> Truth:
        return self._rig.truth_at(time_s)

    @property
    def finished(self) -> bool:
        return self.move_ended and not self._sequel

    @property
    def move_ended(self) -> bool:
        """It is `finished` then too, unless the load is yet to swing into something."""
        return self._scorer.move_ended or self._scorer.now_s >= self.scenario.timeout_s - 1e-9

    def step(self) -> Tick:
        tick, truth = self._sequel.popleft() if self._sequel else self._step_the_episode()
        if self._on_tick is not None:
            self._on_tick(tick, truth)
        return tick

    def run(self, *sinks: Callable[[Tick, Truth], object]) -> Result:
        """Steps until it is finished. Each sink is given each tick, and the truth that it found."""
        while not self.finished:
            truth, tick = self.truth, self.step()
            for sink in sinks:
                sink(tick, truth)
        return self.result()

    def check(self, keys: Mapping[str, Any]) -> Change:
        """One of a scenario's `changes`, for the next tick. Raises `InputError`."""
        change = self._due_now(Change, keys)
        if cause := change_conflict(self.scenario, change):
            raise InputError(cause)
        if change.params is not None:
            # A replay makes the controller once, so this trial must not use up random numbers.
            states = random.getstate(), np.random.get_state()  # noqa: NPY002
            try:
                law(with_params(self.scenario.controller, change.params))
            finally:
                random.setstate(states[0])
                np.random.set_state(states[1])  # noqa: NPY002
        return change

    def change(self, keys: Mapping[str, Any]) -> None:
        """It joins `scenario`, which then runs again to the same result. Raises `InputError`."""
        change = self.check(keys)
        self._add("changes", sorted((*self.scenario.changes, change), key=lambda one: one.at_s))
        self._schedule(change)

    def inject(self, keys: Mapping[str, Any]) -> None:
        """The same, for one of its `faults`."""
        fault = self._due_now(Fault, keys)
        for _, cause in fault_conflicts(self.scenario, fault, list(self._shutters)):
            raise InputError(cause)
        self._add("faults", [*self.scenario.faults, fault])
        *_, entry = fault_entries(self.scenario, self._shutters, self._world.plant)
        self._timeline.entries.insert(len(self.scenario.faults) - 1, entry)

    def result(self) -> Result:
        return judge(
            self.scenario,
            self._scorer,
            injected=self._timeline.history,
            realtime_factor=self._stepped_s / max(self._busy_s, 1e-9),
            renderer=self._sensors.renderer_name,
            model_hashes=self._sensors.model_hashes,
            finished=self.finished,
        )

    def _schedule(self, change: Change) -> None:
        def begin(now_s: float) -> None:
            self._world.apply(change, now_s)
            self._operator.apply(change, now_s)
            if change.worker and self._scorer.guard is None:
                self._scorer.guard = new_guard_scorer(self.scenario)

        self._timeline.change(change.at_s, change.label, begin)

    def _due_now(self, kind: type[Model], keys: Mapping[str, Any]) -> Model:
        timed = {**keys, "at_s": round(self._rig.now_s, 6)}
        return validated(kind, timed, Document(timed, {(): f"the {kind.__name__.lower()}"}))

    def _add(self, section: str, listed: Sequence[Section]) -> None:
        if self.move_ended:
            raise InputError("this run has ended")
        scenario = self.scenario.model_copy(update={section: tuple(listed)})
        too_many = len(scenario.changes) + len(scenario.faults) > MAX_LIVE
        if too_many or len(scenario.all_workers) > MAX_WORKERS:
            raise InputError(
                f"a run takes {MAX_LIVE} changes and faults, and {MAX_WORKERS} workers"
            )
        self.scenario = scenario

    def _step_the_episode(self) -> tuple[Tick, Truth]:
        started_s, truth = time.perf_counter(), self._rig.truth
        tick = self._episode.step()
        self._busy_s += time.perf_counter() - started_s
        self._stepped_s, self._truth = self._rig.now_s, self._rig.truth
        if self._scorer.move_ended and not self._scorer.ended:
            self._settle()
        return tick, truth

    def _settle(self) -> None:
        """Runs on at once until the load has settled. Only if it hits anything is that shown."""
        self._watched.switch_off()  # frames cost the most, and nothing is steered by them now
        while not self._scorer.ended:
            truth = self._rig.truth
            self._sequel.append((self._episode.step(), truth))
        if "collision" in self._scorer.mishaps():
            self._truth = self._rig.truth
        else:
            self._sequel.clear()
            self._scorer.now_s = self._scorer.move_ended_s


def _seed_their_code(scenario: Scenario) -> None:
    """Ours never uses the global generators, but a user's may, and must be repeatable too."""
    if isinstance(scenario.controller, OwnController) or scenario.perception.own_detectors:
        random.seed(scenario.seed)
        np.random.seed(scenario.seed % 2**32)  # noqa: NPY002
