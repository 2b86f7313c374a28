"""The simulated crane behind its PLC and drives, scored from the truth, on any clock."""

import math
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import replace

from cranelab.control.allocation import allocate
from cranelab.control.params import DEFAULT_PARAMS
from cranelab.core.signals import Command, Observation, RigState, Status, Telemetry, Tick
from cranelab.core.units import GRAVITY_MPS2
from cranelab.hil.links import protocol_of
from cranelab.hil.servers.drive import TORQUE_LOST, WatchdogKind
from cranelab.hil.servers.plc import Plc
from cranelab.hil.servers.twistlocks import UNLOCK_UNDER_LOAD
from cranelab.results.result import Result, equals, judge
from cranelab.runtime.emulator.phase_inference import PhaseInference
from cranelab.runtime.episode import Episode
from cranelab.runtime.rigs.assembled import AssembledRig
from cranelab.runtime.scorers import new_scorer
from cranelab.runtime.timeline import timeline_of
from cranelab.scenarios import Scenario
from cranelab.scenarios.layout import legs_of
from cranelab.scenarios.mission import refuse_changes
from cranelab.scenarios.nominal_guard import unwatched_spec
from cranelab.scenarios.rig import Rig
from cranelab.sim.realise.cameras import new_shutters
from cranelab.sim.truth import Truth
from cranelab.sim.world import World

# The PLC's events that fail any commander: each check's name, its value then, and its sound one.
_NEVER = {
    UNLOCK_UNDER_LOAD: ("unlock under a hanging load", "asked for", "never asked for"),
    TORQUE_LOST: ("drives' torque", "lost", "kept"),
}


class ServedCrane:
    """The `Sensor` and the `Commander` of its own episode, on behalf of one that is outside."""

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
        world, legs = World(scenario), legs_of(scenario)
        self._plant, self.sim, self.shutters = world.plant, world.sim, new_shutters(scenario)
        weight_n = self._plant.spec.spreader_mass_kg * GRAVITY_MPS2
        clock = clock or (lambda: self.sim.now_s)
        self.plc = Plc(rig, legs[0].landing, weight_n, self._note, clock, watchdog)
        danger_m = unwatched_spec(scenario).danger_m(self._plant.spec.axes)
        is_watched = scenario.is_guarded or scenario.workers
        self.inference = PhaseInference(legs, weight_n / 2, danger_m if is_watched else None)
        self.scorer, self._timeline = (
            new_scorer(scenario),
            timeline_of(scenario, world, self.shutters),
        )
        self._timeline.hold()
        self.observations: tuple[
            Observation, ...
        ] = ()  # that the commander was given for this tick
        self.on_scored: Callable[[Tick, Truth], None] = lambda tick, truth: None
        crane = AssembledRig(self.sim, self.sim, self)
        self.episode = Episode(crane, self, self._timeline, [self._score])
        self._began_s = math.inf
        self._noted: set[str] = set()
        self._freewheeling: set[str] = set()

    @property
    def move_s(self) -> float:
        return max(self.sim.now_s - self._began_s, 0.0)

    @property
    def move_is_over(self) -> bool:
        scorer = self.scorer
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
            self._timeline.release(self._began_s)

    def show(self) -> None:
        self.plc.show(self.sim.read())

    def poll(self, now_s: float, telemetry: Telemetry | None) -> list[Observation]:
        return list(self.observations)

    def step(
        self,
        now_s: float,
        telemetry: Telemetry | None,
        observations: Sequence[Observation],
        rig: RigState | None = None,
    ) -> tuple[Command, Status]:
        """What stands in the registers, and the phase that the crane's motion shows."""
        assert telemetry is not None
        command, axes = self.plc.command(telemetry), self._plant.spec.axes
        # An auxiliary axis has no tags, so the PLC drives it along with the main one.
        if setpoints := allocate(command.all_speeds, telemetry, axes, DEFAULT_PARAMS.allocation):
            command = replace(command, axes=setpoints)
        for name, drive in self.plc.drives.items():
            if drive.freewheeling is not None or name in self._freewheeling:
                self._plant.drives[name].force(drive.freewheeling)
        self._freewheeling = {
            name for name, drive in self.plc.drives.items() if drive.freewheeling is not None
        }
        return command, self.inference.status(self.sim.truth, telemetry, command)

    def judged(self, *, realtime_factor: float, renderer: str | None) -> Result:
        began = [
            (key, label, None if at_s is None else at_s - self._began_s)
            for key, label, at_s in self._timeline.history
        ]
        result = judge(
            self._scenario,
            self.scorer,
            injected=began,
            realtime_factor=realtime_factor,
            renderer=renderer,
            model_hashes={},
            finished=self.move_is_over,
            params=None,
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

    def _score(self, tick: Tick) -> None:
        """On the move's own clock, until the move has ended."""
        if self.scorer.ended:
            return
        truth, tick = self.sim.truth, replace(tick, now_s=self.move_s)
        earlier_s = truth.time_s - tick.now_s
        touches = tuple(replace(one, time_s=one.time_s - earlier_s) for one in truth.touches)
        self.scorer.observe(tick, replace(truth, touches=touches))
        self.scorer.moments.untold |= {"hold", "fault", "slow"}  # only the commander knows
        self.on_scored(tick, truth)

    def _note(self, part: str, what: str) -> None:
        self._noted.add(what)
        self.scorer.log(self.move_s, "rig", part, what)
