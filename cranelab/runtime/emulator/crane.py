"""The simulated crane behind its PLC and drives, scored from the truth, on any clock."""

import math
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager

from cranelab.core.signals import Observation, Tick
from cranelab.core.units import GRAVITY_MPS2, TICK_S
from cranelab.hil.links import protocol_of
from cranelab.hil.servers.drive import TORQUE_LOST, WatchdogKind
from cranelab.hil.servers.plc import Plc
from cranelab.hil.servers.twistlocks import UNLOCK_UNDER_LOAD
from cranelab.results.result import Result, equals, judge
from cranelab.runtime.emulator.phase_inference import PhaseInference
from cranelab.runtime.simulation import new_plant, new_scorer
from cranelab.runtime.timeline import Timeline, fault_entries, worker_entries
from cranelab.scenarios import Scenario, build, site
from cranelab.scenarios.directing import refuse_changes
from cranelab.scenarios.rig import Rig
from cranelab.sim.rig import SimRig

# The PLC's events that fail any commander: each check's name, its value then, and its sound one.
_NEVER = {
    UNLOCK_UNDER_LOAD: ("unlock under a hanging load", "asked for", "never asked for"),
    TORQUE_LOST: ("drives' torque", "lost", "kept"),
}


class ServedCrane:
    def __init__(
        self,
        scenario: Scenario,
        rig: Rig,
        clock: Callable[[], float] | None = None,
        watchdog: WatchdogKind = "commands",
    ) -> None:
        """The PLC's and the drives' timers run on `clock`, or else on the simulated one."""
        refuse_changes(scenario)
        self._scenario, self._rig = scenario, rig
        self._plant, walks, job = new_plant(scenario), site.walks(scenario), build.job(scenario)
        self.sim = SimRig(self._plant, TICK_S, scenario.seed, walks)
        weight_n = self._plant.spec.spreader_mass_kg * GRAVITY_MPS2
        self.plc = Plc(rig, job, weight_n, self._note, clock or (lambda: self.sim.now_s), watchdog)
        self.shutters = site.shutters(scenario)
        entries = [
            *fault_entries(scenario, self.shutters, self._plant),
            *worker_entries(scenario, walks),
        ]
        self._timeline = Timeline(entries)
        danger_m = site.unwatched_spec(scenario).danger_m(self._plant.spec.axes)
        watched = scenario.is_guarded or walks
        self.inference = PhaseInference(
            job, new_scorer(scenario, walks), danger_m if watched else None
        )
        self._began_s = math.inf
        self._noted: set[str] = set()
        self._freewheeling: set[str] = set()

    @property
    def move_s(self) -> float:
        return max(self.sim.now_s - self._began_s, 0.0)

    @property
    def move_is_over(self) -> bool:
        scorer = self.inference.scorer
        return scorer.ended or (self._timed_out and not scorer.move_ended)

    def server(self, host: str, *, any_port: bool = False) -> AbstractAsyncContextManager[int]:
        """It gives the port that it listens on."""
        [link] = self._rig.links.values()
        serve = protocol_of(link).module("server").serve
        server: AbstractAsyncContextManager[int] = serve(
            self._rig, self.plc.memory, host, any_port=any_port
        )
        return server

    def begin_move(self) -> None:
        """Its workers, faults and timeout count from the first call."""
        if math.isinf(self._began_s):
            self._began_s = self.sim.now_s
            self._timeline.delay(self._began_s)

    def begin_due(self) -> None:
        if math.isfinite(self._began_s):
            self._timeline.begin_due(self.sim.now_s, self.inference.phase)

    def show(self) -> None:
        self.plc.show(self.sim.read())

    def obey(self, observations: tuple[Observation, ...] = ()) -> Tick | None:
        """Give the crane what stands in the registers. Returns the tick, until the move ends."""
        sim = self.sim
        command = self.plc.command(sim.read())
        sim.write(command)
        for name, drive in self.plc.drives.items():
            if drive.freewheeling is not None or name in self._freewheeling:
                getattr(self._plant, name).force(drive.freewheeling)
        self._freewheeling = {
            name for name, drive in self.plc.drives.items() if drive.freewheeling is not None
        }
        return self.inference.observe(self.move_s, sim.truth, sim.read(), command, observations)

    def judged(self, *, realtime_factor: float, renderer: str | None) -> Result:
        began = [
            (key, label, None if at_s is None else at_s - self._began_s)
            for key, label, at_s in self._timeline.history
        ]
        result = judge(
            self._scenario,
            self.inference.scorer,
            injected=began,
            realtime_factor=realtime_factor,
            renderer=renderer,
            model_hashes={},
            finished=self.move_is_over,
        )
        if result.outcome == "timeout" and not self._timed_out:
            result.reason = f"it was ended after {self.move_s:.1f} s, before a touchdown"
        result.metrics |= {
            "writes_received": self.plc.memory.requests,
            "max_speed_mps": self.inference.max_speed_mps,
            "final_speed_mps": self.inference.speed_mps,
        }
        result.checks += [
            equals(name, failed if event in self._noted else sound, sound)
            for event, (name, failed, sound) in _NEVER.items()
        ]
        result.passed = result.passed and self._noted.isdisjoint(_NEVER)
        return result

    @property
    def _timed_out(self) -> bool:
        return self.move_s >= self._scenario.timeout_s - 1e-9

    def _note(self, part: str, what: str) -> None:
        self._noted.add(what)
        self.inference.scorer.log(self.move_s, "rig", part, what)
