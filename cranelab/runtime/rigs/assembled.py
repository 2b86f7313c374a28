"""A rig made of a clock, drives and a sensor, each of which may be simulated or real."""

from collections.abc import Callable

from cranelab.core.protocols import Clock, Drives, Readings, Sensor
from cranelab.core.signals import Command, RigState


class AssembledRig:
    def __init__(
        self,
        clock: Clock,
        drives: Drives,
        sensor: Sensor,
        state: Callable[[], RigState | None] = lambda: None,
    ) -> None:
        """`state` is asked last, so it knows what the drives and the sensor have just found."""
        self._clock, self._drives, self._sensor, self._state = clock, drives, sensor, state

    @property
    def now_s(self) -> float:
        return self._clock.now_s

    def read(self) -> Readings:
        telemetry = self._drives.read()
        return Readings(telemetry, tuple(self._sensor.poll(self.now_s, telemetry)), self._state())

    def write(self, command: Command) -> None:
        self._drives.write(command)

    def advance(self) -> None:
        self._clock.advance()
