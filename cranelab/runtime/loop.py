"""The one loop. It does not know which rig it has."""

from collections.abc import Callable, Sequence

from cranelab.core.protocols import Clock, Drives, Pilot, Sensor
from cranelab.core.signals import Phase, RigState, Tick
from cranelab.runtime.timeline import Timeline


class Loop:
    def __init__(
        self,
        *,
        clock: Clock,
        sensor: Sensor,
        drives: Drives,
        autopilot: Pilot,
        timeline: Timeline,
        listeners: Sequence[Callable[[Tick], None]] = (),
        rig_state: Callable[[], RigState | None] = lambda: None,
    ) -> None:
        self._rig_state = rig_state
        self._clock, self._sensor, self._drives = clock, sensor, drives
        self._autopilot = autopilot
        self._timeline = timeline
        self._listeners = listeners
        self._phase = Phase.SEARCH

    def step(self) -> Tick:
        now_s = self._clock.now_s
        self._timeline.begin_due(now_s, self._phase)
        telemetry = self._drives.read()
        observations = tuple(self._sensor.poll(now_s, telemetry))
        rig = self._rig_state()
        command, status = self._autopilot.step(now_s, telemetry, observations, rig)
        self._drives.write(command)
        self._phase = status.phase
        tick = Tick(
            now_s=now_s,
            telemetry=telemetry,
            observations=observations,
            command=command,
            status=status,
            rig=rig,
        )
        for listener in self._listeners:
            listener(tick)
        self._clock.advance()
        return tick
