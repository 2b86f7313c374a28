"""The episode: the one loop between a rig and whatever commands it."""

from collections.abc import Callable, Sequence

from cranelab.core.protocols import Commander, Rig
from cranelab.core.signals import Phase, Tick
from cranelab.runtime.timeline import Timeline


class Episode:
    """It does not know whether its rig is simulated, real or recorded."""

    def __init__(
        self,
        rig: Rig,
        commander: Commander,
        events: Timeline,
        sinks: Sequence[Callable[[Tick], None]] = (),
    ) -> None:
        self._rig, self._commander, self._events, self._sinks = rig, commander, events, sinks
        self._phase = Phase.SEARCH

    def step(self) -> Tick:
        tick = self.act()
        self._rig.advance()
        return tick

    def begin_due(self) -> None:
        self._events.begin_due(self._rig.now_s, self._phase)

    def act(self) -> Tick:
        """A tick's work, without letting any time pass."""
        now_s = self._rig.now_s
        self.begin_due()
        telemetry, observations, state = self._rig.read()
        command, status = self._commander.step(now_s, telemetry, observations, state)
        self._rig.write(command)
        self._phase = status.phase
        tick = Tick(
            now_s=now_s,
            telemetry=telemetry,
            observations=observations,
            command=command,
            status=status,
            rig=state,
        )
        for sink in self._sinks:
            sink(tick)
        return tick
