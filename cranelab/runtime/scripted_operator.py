"""The operator of a simulated run, who follows the scenario's `changes`: gains, and jogs."""

import math

from cranelab.control.autopilot import Autopilot
from cranelab.control.tasks.manual_jog import ManualJog
from cranelab.core.signals import Speeds
from cranelab.scenarios.changes import Change
from cranelab.scenarios.controller import ControllerConfig, law, with_params


class ScriptedOperator:
    def __init__(self, autopilot: Autopilot, controller: ControllerConfig) -> None:
        self._autopilot, self._controller = autopilot, controller

    def apply(self, change: Change, now_s: float) -> None:
        if change.params is not None:
            self._controller = with_params(self._controller, change.params)
            self._autopilot.use(law(self._controller))
        elif jog := change.jog:
            speeds = Speeds(jog.trolley_mps, jog.gantry_mps, math.radians(jog.skew_degps))
            self._autopilot.jog(ManualJog(speeds, jog.hoist_mps, change.at_s + jog.for_s))
        elif change.control:
            self._autopilot.jog(None)
