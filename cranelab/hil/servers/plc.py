"""The emulated crane's PLC: between a `Memory` and any `Drives`."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from cranelab.core.axes import DOF_OF, MAIN_AXES
from cranelab.core.job import Landing
from cranelab.core.signals import Alarm, Command, Lock, LockRequest, Telemetry
from cranelab.hil.protocols.link import next_beat
from cranelab.hil.servers.drive import TIMEOUT_MS, EmulatedDrive, WatchdogKind
from cranelab.hil.servers.memory import Memory
from cranelab.hil.servers.twistlocks import TwistlockInterlock
from cranelab.hil.signals import Outputs, as_raw, is_set
from cranelab.hil.tags import Flag
from cranelab.hil.wiring import Wiring

_FOOT_M = 0.3048


@dataclass(slots=True)
class Desk:
    """What the operator does, and what has been broken for a drill."""

    enable: bool = True
    released_until_s: float = -math.inf  # let go for a moment, to give a fresh enable
    taped: bool = False  # the enable is on, whatever the operator does
    acknowledge_until_s: float = -math.inf
    emergency_stop: bool = False
    frozen: bool = False  # the readings stand, as when a PLC's program has stopped
    not_a_number: bool = False  # of the load cell

    def is_enabled(self, now_s: float) -> bool:
        return self.taped or (self.enable and now_s >= self.released_until_s)


class Plc:
    def __init__(
        self,
        wiring: Wiring,
        job: Landing,
        spreader_weight_n: float,
        on_event: Callable[[str, str], None],
        clock: Callable[[], float] = time.monotonic,
        watchdog: WatchdogKind = "commands",
    ) -> None:
        """`wiring` has one link, and every part on it. Every timer runs on `clock`."""
        [link] = wiring.links.values()
        self.memory, self.desk, self._clock = Memory(wiring, clock), Desk(), clock
        self._wiring, self._heartbeat, self._beat = wiring, link.heartbeat, 0
        beat = link.heartbeat.out.address if link.heartbeat and link.heartbeat.out else None
        self._commanders_beat = beat
        self._interlock = TwistlockInterlock(spreader_weight_n, partial(on_event, "spreader"))
        self.drives = {
            name: EmulatedDrive(name, config, self.memory, beat, watchdog, partial(on_event, name))
            for name, config in wiring.axes.by_name.items()
        }
        for drive in self.drives.values():
            self._set(drive.settings)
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
        enabled, alarm = desk.is_enabled(now_s), wiring.outputs.alarm
        speeds = [0.0] * len(MAIN_AXES)  # a drive's tags stand for its whole degree of freedom
        for name, drive in self.drives.items():
            dof = DOF_OF[name]
            speeds[dof] = drive.step(
                now_s, telemetry.speeds[dof], emergency=desk.emergency_stop, enabled=enabled
            )
        lock = self._lock_request(now_s, telemetry)
        return Command(
            until_s=math.inf,
            lock=lock if enabled and not desk.emergency_stop else LockRequest.KEEP,
            alarm=Alarm.DANGER if alarm and is_set(alarm, values) else Alarm.OFF,
        ).with_speeds(speeds)

    def _lock_request(self, now_s: float, telemetry: Telemetry) -> LockRequest:
        spreader, values = self._wiring.spreader, self.memory.values
        assert spreader and spreader.lock and spreader.unlock  # noqa: PT018
        self._clear_if_stale(now_s, spreader.unlock)
        if self.desk.not_a_number:
            telemetry = replace(telemetry, rope_load_n=math.nan)
        lock, unlock = is_set(spreader.lock, values), is_set(spreader.unlock, values)
        return self._interlock.permitted(telemetry, lock=lock, unlock=unlock)

    def _clear_if_stale(self, now_s: float, request: Flag) -> None:
        """A commander that has fallen silent cannot take its request back, so the PLC does."""
        memory, address = self.memory, request.address
        heard_s = memory.written_s[address]
        if self._commanders_beat:
            heard_s = max(heard_s, memory.changed_s[self._commanders_beat])
        if now_s - heard_s > TIMEOUT_MS / 1000 and is_set(request, memory.values):
            memory.values[address] = int(memory.values[address]) ^ 1 << (request.bit or 0)

    def show(self, telemetry: Telemetry) -> None:
        spreader, operator, desk = self._wiring.spreader, self._wiring.operator, self.desk
        assert spreader and operator  # noqa: PT018
        if desk.frozen:
            return
        self._beat = next_beat(self._beat)
        motion = list(zip(telemetry.positions, telemetry.speeds, strict=True))
        self._set(
            [
                *(
                    pair
                    for name, drive in self.drives.items()
                    for pair in drive.outputs(*motion[DOF_OF[name]])
                ),
                *zip(spreader.landed, telemetry.landed_pins, strict=True),
                *zip(spreader.locked, (it is Lock.LOCKED for it in telemetry.locks), strict=True),
                *zip(spreader.open, (it is Lock.OPEN for it in telemetry.locks), strict=True),
                *zip(spreader.tilt_deg, map(math.degrees, telemetry.tilt_rad), strict=True),
                (spreader.rope_load_n, math.nan if desk.not_a_number else telemetry.rope_load_n),
                (spreader.wind_mps, telemetry.wind_mps),
                (operator.enable, desk.is_enabled(self._clock())),
                (operator.acknowledge, self._clock() < desk.acknowledge_until_s),
                (operator.emergency_stop, desk.emergency_stop),
                (self._heartbeat.back if self._heartbeat else None, self._beat),
            ]
        )

    def _set(self, outputs: Outputs) -> None:
        self.memory.values |= as_raw(pair for pair in outputs if pair[0] and pair[0].fixed is None)
