"""The autopilot under a scenario's `changes`: new gains, and a hand on the levers."""

import math
from bisect import insort
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from cranelab.core.crane import CraneSpec
from cranelab.core.errors import InputError
from cranelab.core.protocols import Controller
from cranelab.core.signals import (
    Command,
    Estimate,
    Observation,
    Phase,
    RigState,
    Speeds,
    Status,
    Telemetry,
)
from cranelab.core.units import Vec3
from cranelab.scenarios import site
from cranelab.scenarios.changes import Change, Jog
from cranelab.scenarios.controller import law, with_params
from cranelab.scenarios.schema import Scenario

BY_HAND = "driven by hand"
_COMMITTED = (Phase.LAND, Phase.LOCK, Phase.UNLOCK, Phase.LIFT, Phase.DONE)


def refuse_changes(scenario: Scenario) -> None:
    if scenario.changes:
        cause = "changes are for a simulated run, and not for a rig or the emulator; remove them"
        raise InputError(f"{scenario.name}: {cause}")


class Directed:
    """A `Pilot`. It follows the changes by the time alone, so a replay follows them too."""

    def __init__(self, scenario: Scenario, controller: Controller | None = None) -> None:
        self._keys = scenario.controller
        self._law = _Swappable(controller or law(self._keys))
        self._pilot = site.autopilot(scenario, self._law)
        self._waiting = deque(scenario.changes)
        self._jog: Jog | None = None
        self._jog_until_s = 0.0
        self._phase = Phase.SEARCH

    def add(self, change: Change) -> None:
        insort(self._waiting, change, key=lambda one: one.at_s)

    def step(
        self,
        now_s: float,
        telemetry: Telemetry | None,
        observations: Sequence[Observation],
        rig: RigState | None = None,
    ) -> tuple[Command, Status]:
        while self._waiting and self._waiting[0].at_s <= now_s + 1e-9:
            self._follow(self._waiting.popleft())
        # From the commitment on, the twistlocks may be in the castings, so it finishes first.
        if self._jog is None or self._phase in _COMMITTED:
            command, status = self._pilot.step(now_s, telemetry, observations, rig)
            self._phase = status.phase
            return command, status
        # The autopilot lets go, and its guard watches on.
        rig = replace(rig or RigState(), ending=BY_HAND)
        command, status = self._pilot.step(now_s, telemetry, observations, rig)
        barred = status.phase is Phase.FAULT or (status.guard and status.guard.state.stops)
        if barred or now_s >= self._jog_until_s - 1e-9:
            return command, status
        jog = self._jog
        speeds = (jog.trolley_mps, jog.gantry_mps, math.radians(jog.skew_degps), jog.hoist_mps)
        return command.with_speeds(speeds), status

    def _follow(self, change: Change) -> None:
        if change.params is not None:
            self._keys = with_params(self._keys, change.params)
            self._law.swap(law(self._keys))
        elif change.jog:
            self._jog, self._jog_until_s = change.jog, change.at_s + change.jog.for_s
        elif change.control:
            self._jog = None


class _Swappable:
    def __init__(self, first: Controller) -> None:
        self._law, self._is_new = first, False

    def swap(self, other: Controller) -> None:
        self._law, self._is_new = other, True

    def reset(self, spec: CraneSpec) -> None:
        self._spec, self._is_new = spec, False
        self._law.reset(spec)

    def step(self, estimate: Estimate, goal: Vec3, applied: Speeds, dt_s: float) -> Speeds:
        if self._is_new:  # here, where an exception of a user's is caught as theirs
            self.reset(self._spec)
        return self._law.step(estimate, goal, applied, dt_s)
