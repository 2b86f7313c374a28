"""The emulated crane's PLC: between a `Memory` and any `Drives`."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from cranelab.core.crane import Job
from cranelab.core.signals import Alarm, Command, Lock, LockRequest, Telemetry
from cranelab.hil.links.keys import next_beat
from cranelab.hil.servers.drive import EmulatedDrive
from cranelab.hil.servers.memory import Memory
from cranelab.hil.signals import Outputs, as_raw, is_set
from cranelab.hil.wiring import Wiring

TIMEOUT_MS = 200.0
_BRAKE_S = {"hoist": 0.4}
_OTHER_BRAKES_S = 0.1
_FOOT_M = 0.3048


@dataclass(slots=True)
class Desk:
    """What the operator does, and what has been broken for a drill."""

    enable: bool = True
    acknowledge_until_s: float = -math.inf
    emergency_stop: bool = False
    frozen: bool = False  # the readings stand, as when a PLC's program has stopped
    not_a_number: bool = False  # of the load cell


class Plc:
    def __init__(
        self,
        wiring: Wiring,
        job: Job,
        on_event: Callable[[str, str], None],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """`wiring` has one link, and every part on it. Every timer runs on `clock`."""
        [link] = wiring.links.values()
        self.memory, self.desk, self._clock = Memory(wiring, clock), Desk(), clock
        self._wiring, self._heartbeat, self._beat = wiring, link.heartbeat, 0
        beat = link.heartbeat.out.address if link.heartbeat and link.heartbeat.out else None
        self.drives = {
            name: EmulatedDrive(
                keys,
                self.memory,
                beat,
                _BRAKE_S.get(name, _OTHER_BRAKES_S),
                partial(on_event, name),
            )
            for name, keys in wiring.axes
        }
        for _, keys in wiring.axes:
            watchdog = keys.watchdog
            self._set(
                [(watchdog.timeout_ms, TIMEOUT_MS), (watchdog.action, watchdog.braked_stop[0])]
            )
        if tags := wiring.job:
            length_ft = 5 * round(2 * job.container.half_extent_m[1] / _FOOT_M / 5)
            self._set(
                [
                    *zip((tags.x_m, tags.y_m), job.slot_m, strict=True),
                    (tags.top_m, job.top_m),
                    (tags.neighbours_top_m, job.neighbours_top_m),
                    (tags.length_ft, length_ft),
                    (tags.gross_kg, job.gross_kg),
                ]
            )

    def command(self, telemetry: Telemetry) -> Command:
        """What the commander's tags now ask of the crane."""
        now_s, desk, wiring, values = self._clock(), self.desk, self._wiring, self.memory.values
        speeds = [
            drive.step(now_s, speed, emergency=desk.emergency_stop, enabled=desk.enable)
            for drive, speed in zip(self.drives.values(), telemetry.speeds, strict=True)
        ]
        lock, alarm = wiring.spreader.lock if wiring.spreader else None, wiring.outputs.alarm
        locking = lock and is_set(lock, values) and desk.enable and not desk.emergency_stop
        return Command(
            until_s=math.inf,
            lock=LockRequest.LOCK if locking else LockRequest.KEEP,
            alarm=Alarm.DANGER if alarm and is_set(alarm, values) else Alarm.OFF,
        ).with_speeds(speeds)

    def show(self, telemetry: Telemetry) -> None:
        spreader, operator, desk = self._wiring.spreader, self._wiring.operator, self.desk
        assert spreader and operator  # noqa: PT018
        if desk.frozen:
            return
        self._beat = next_beat(self._beat)
        axes = zip(self.drives.values(), telemetry.positions, telemetry.speeds, strict=True)
        self._set(
            [
                *(pair for drive, at, speed in axes for pair in drive.outputs(at, speed)),
                *zip(spreader.landed, telemetry.landed_pins, strict=True),
                *zip(spreader.locked, (it is Lock.LOCKED for it in telemetry.locks), strict=True),
                *zip(spreader.open, (it is Lock.OPEN for it in telemetry.locks), strict=True),
                *zip(spreader.tilt_deg, map(math.degrees, telemetry.tilt_rad), strict=True),
                (spreader.rope_load_n, math.nan if desk.not_a_number else telemetry.rope_load_n),
                (spreader.wind_mps, telemetry.wind_mps),
                (operator.enable, desk.enable),
                (operator.acknowledge, self._clock() < desk.acknowledge_until_s),
                (operator.emergency_stop, desk.emergency_stop),
                (self._heartbeat.back if self._heartbeat else None, self._beat),
            ]
        )

    def _set(self, outputs: Outputs) -> None:
        self.memory.values |= as_raw(pair for pair in outputs if pair[0] and pair[0].fixed is None)
