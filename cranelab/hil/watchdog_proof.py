"""The proof of a drive's watchdog: it runs at a reference of 0, and then gets no commands."""

import math
import time
from collections.abc import Callable

from cranelab.core.signals import Command
from cranelab.core.units import TICK_S
from cranelab.hil.axis import is_running, read_axis
from cranelab.hil.bus import Bus
from cranelab.hil.drive_settings import MAX_TIMEOUT_MS
from cranelab.hil.drives import RigDrives
from cranelab.hil.findings import Finding
from cranelab.hil.signals import is_set
from cranelab.hil.wiring import Wiring

# The write that starts the time, the drive's own cycle, and the reading that shows the result.
_ALLOWED_S = MAX_TIMEOUT_MS / 1000 + 3 * TICK_S
_TO_BRAKE_S = 0.6


class WatchdogProof:
    def __init__(
        self, axis: str, wiring: Wiring, bus: Bus, drives: RigDrives, wait: Callable[[], None]
    ) -> None:
        """`drives` commands only `axis`, which runs and is at rest. `wait` lets a tick pass."""
        self._config = wiring.axes.by_name[axis]
        self._wiring, self._bus, self._drives, self._wait = wiring, bus, drives, wait

    def run(self) -> Finding:
        """First with the reads going on, and then in silence, as after a dead computer."""
        config, part = self._config, "watchdog"
        if not (config.status or config.ready or config.fault or config.brake_open):
            fix = "give the axis a `fault` or `ready` input, which the PLC changes on its timeout"
            return Finding(part, "not proved: no input would show it act", fix)
        self._drives.read()
        if not self._drives.state.ready or self._drives.state.fault:
            return Finding(part, "not proved: the drive had already stopped", "try again")
        from_position = self._position()
        for is_silent in (False, True):
            after_s = self._starve(is_silent=is_silent)
            if disturbance := self._disturbance():
                return Finding(part, f"not proved: {disturbance}", "mend that, and try again")
            if after_s is not None:
                return Finding(part, self._described(after_s, from_position, is_silent=is_silent))
        found = f"it still ran after {1000 * _ALLOWED_S:.0f} ms of silence"
        fix = f"set its timeout to at most {MAX_TIMEOUT_MS} ms, and let nothing else poll it"
        return Finding(part, found, f"{fix}: a dead computer would leave it moving")

    def _starve(self, *, is_silent: bool) -> float | None:
        """How long after one more command it was seen to have stopped, if it was."""
        self._drives.read()
        self._drives.write(Command(until_s=math.inf, power=True))
        fed_s = time.monotonic()
        self._wait()
        if is_silent:
            self._bus.fall_silent(_ALLOWED_S - 2 * TICK_S)
        while True:
            measured_s, values, troubles = self._bus.latest()
            if not troubles:
                reading = read_axis(self._config, values)
                if not (is_running(self._config, reading) and reading.brake_open):
                    return measured_s - fed_s
                if measured_s > fed_s + _ALLOWED_S - TICK_S:
                    return None
            if time.monotonic() > fed_s + 2 * _ALLOWED_S:
                return None
            self._wait()

    def _disturbance(self) -> str:
        """What else could have stopped it, or hidden that."""
        operator, (_, values, troubles) = self._wiring.operator, self._bus.latest()
        if troubles or operator is None:
            return "; ".join(troubles.values())
        if operator.emergency_stop and is_set(operator.emergency_stop, values):
            return "the emergency stop was pressed"
        return "" if is_set(operator.enable, values) else "the enable was let go"

    def _described(self, after_s: float, from_position: float, *, is_silent: bool) -> str:
        for _ in range(round(_TO_BRAKE_S / TICK_S)):
            self._wait()
        moved = abs(self._position() - from_position) / self._config.TO_SI
        found = f"it acted {1000 * after_s:.0f} ms after the last command"
        if is_silent:
            found = f"it acted within {1000 * after_s:.0f} ms of silence"
        found += f", and the axis moved {moved:.3f} {self._config.UNIT} before it stood. "
        if is_silent:
            found += "Reads reset it too, so let nothing else poll this drive. "
        return f"{found}Reset its fault before the next move"

    def _position(self) -> float:
        _, values, troubles = self._bus.latest()
        return math.nan if troubles else read_axis(self._config, values).position
