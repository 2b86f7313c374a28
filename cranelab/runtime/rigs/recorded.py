"""A rig that gives back a recording's readings, whatever it is commanded."""

from cranelab.core.protocols import Readings
from cranelab.core.signals import Command, Observation, Tick


class RecordedRig:
    def __init__(self) -> None:
        self.now_s, self._readings = 0.0, Readings(None, (), None)

    def cue(self, tick: Tick, observations: tuple[Observation, ...]) -> None:
        self.now_s, self._readings = tick.now_s, Readings(tick.telemetry, observations, tick.rig)

    def read(self) -> Readings:
        return self._readings

    def write(self, command: Command) -> None:
        pass

    def advance(self) -> None:
        pass
