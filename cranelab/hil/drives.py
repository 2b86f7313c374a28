"""A rig's drives behind the `Drives` seam. Unarmed, it has no way to write."""

import math
import time
from collections.abc import Callable
from dataclasses import replace

from cranelab.core.axes import DOF_OF, Axes
from cranelab.core.errors import InputError
from cranelab.core.fields import dotted
from cranelab.core.protocols import Clock, Drives
from cranelab.core.reasons import Code, Reason
from cranelab.core.signals import Alarm, Command, Lock, LockRequest, RigState, Telemetry, summed
from cranelab.core.units import TICK_S, Vec2
from cranelab.hil.axis import DrivenAxis, read_axis
from cranelab.hil.bus import Bus
from cranelab.hil.fields import secret
from cranelab.hil.poller import Order
from cranelab.hil.protocols.address import Address, Values
from cranelab.hil.protocols.link import next_beat
from cranelab.hil.signals import Outputs, as_raw, at_corners, is_set, number
from cranelab.hil.tags import Flag
from cranelab.hil.wiring import SpreaderConfig, Wiring

LONGEST_STOP_S = 15.0

_LET_GO_S = 1.0  # at rest under the stop words: a watchdog runs until the brake has closed
_UNKNOWN = Telemetry(
    measured_s=0.0,
    position=(math.nan,) * 3,
    speed=(math.nan,) * 3,
    rope_length_m=math.nan,
    payout_mps=math.nan,
    rope_load_n=math.nan,
    tilt_rad=(math.nan, math.nan),
    wind_mps=math.nan,
    landed_pins=(False,) * 4,
    locks=(Lock.TURNING,) * 4,
)


class RigDrives:
    """The first fault is kept for good: from then on it sends only stops, whatever it is given."""

    def __init__(
        self,
        wiring: Wiring,
        bus: Bus,
        axes: Axes,
        slot_m: Vec2,
        *,
        armed: bool,
        start_s: float,
        clock: Clock,
        twin: Drives | None = None,
        only: str | None = None,
    ) -> None:
        """`start_s` is the run's time 0, on the monotonic clock. `twin` has the `sim` parts.

        With `only`, no other axis is written to.
        """
        self._wiring, self._bus, self._clock, self._twin = wiring, bus, clock, twin
        self._armed, self._start_s, self._axes = armed, start_s, axes
        self._origins = {name: (*slot_m, 0.0, 0.0)[DOF_OF[name]] for name in axes}
        self._real = {name: it for name, it in wiring.axes.by_name.items() if it.profile != "sim"}
        self._driven = {
            name: DrivenAxis(config, axes[name], self._origins[name])
            for name, config in self._real.items()
            if armed and config.is_driven and only in (None, name)
        }
        self._names = {w.tag.address: dotted(w.path) for w in wiring.wires() if w.tag.fixed is None}
        self._codes = access_codes(wiring) if armed else []
        self._beat = 0
        self._has_status = False
        self._pressed = True  # a button that is down from the start acknowledges nothing
        self._busy_s = -math.inf
        self.state = RigState()

    @property
    def has_let_go(self) -> bool:
        """Whether each drive has had its stop. One that goes on is left to its watchdog."""
        return time.monotonic() - self._busy_s > _LET_GO_S

    def read(self) -> Telemetry | None:
        measured_s, values, troubles = self._bus.latest()
        now_s = time.monotonic()
        faults = [
            f"link {name} ({self._wiring.links[name].place}): {trouble}"
            for name, trouble in troubles.items()
        ]
        faults += [
            f"{self._names[at]} is not a number"
            for at, it in values.items()
            if not math.isfinite(it)
        ]
        sound, operator = not faults, self._wiring.operator
        if sound and operator and self._armed and _is_on(operator.emergency_stop, values):
            faults.append("the emergency stop is pressed")
        enabled = sound and (operator is None or is_set(operator.enable, values))
        for name, axis in self._driven.items():
            if not enabled:
                axis.let_go()  # a PLC may stop the drives itself, as the enable is released
            if fault := axis.observe(now_s, measured_s, values):
                faults.append(f"{name}: {fault}")
        telemetry = self._telemetry(measured_s, values) if sound else None
        if telemetry and not (faults or telemetry.is_usable(self._clock.now_s)):
            faults.append(str(Reason(Code.NO_TELEMETRY)))
        pressed = sound and operator is not None and _is_on(operator.acknowledge, values)
        self.state = RigState(
            enabled=enabled,
            acknowledged=pressed and not self._pressed,
            ready=all(axis.ready for axis in self._driven.values()),
            fault=self.state.fault or "; ".join(faults),
        )
        self._pressed, self._has_status = pressed, self._has_status or sound
        return telemetry

    def write(self, command: Command) -> None:
        if not all(map(math.isfinite, (*command.all_speeds, *command.axes.values()))):
            self.state = replace(self.state, fault=self.state.fault or "a command is not a number")
        if self.state.fault or not (self._armed and self.state.enabled and command.power):
            command = Command(until_s=command.until_s, alarm=command.alarm)
        if self._twin:
            self._twin.write(command)
        if not (self._armed and self._has_status):
            self._bus.send(None)
            return
        now_s = time.monotonic()
        if command.power or any(axis.stopping for axis in self._driven.values()):
            self._busy_s = now_s
        outputs = self._signals(command)
        stop = self._signals(replace(command, lock=LockRequest.KEEP))
        for name, axis in self._driven.items():
            outputs += axis.command(now_s, command.setpoint_of(name), power=command.power)
            stop += axis.stop()
        self._beat = next_beat(self._beat)
        beats = [config.heartbeat.out for config in self._wiring.links.values() if config.heartbeat]
        outputs += [(tag, self._beat) for tag in beats]
        until_s = self._start_s + command.until_s
        self._bus.send(Order(as_raw(outputs), as_raw(stop), until_s, self._busy_s == now_s))

    def close(self, wait: Callable[[], None] = lambda: time.sleep(TICK_S)) -> None:
        """Reference 0 until it is at rest, and then the ramp stop that closes the brakes."""
        until_s = time.monotonic() + LONGEST_STOP_S
        while self._armed and not self.has_let_go and time.monotonic() < until_s:
            self.read()
            self.write(Command(until_s=time.monotonic() - self._start_s + _LET_GO_S))
            wait()

    def _signals(self, command: Command) -> Outputs:
        spreader, outputs = self._wiring.spreader, self._wiring.outputs
        return [
            *self._codes,
            (spreader.lock if spreader else None, command.lock is LockRequest.LOCK),
            (spreader.unlock if spreader else None, command.lock is LockRequest.UNLOCK),
            (outputs.warning, command.alarm is Alarm.WARNING),
            (outputs.alarm, command.alarm is Alarm.DANGER),
        ]

    def _telemetry(self, measured_s: float, values: Values) -> Telemetry:
        base = (self._twin and self._twin.read()) or _UNKNOWN
        readings = []
        for name in self._axes:
            if config := self._real.get(name):
                real = read_axis(config, values)
                readings.append((name, real.position - self._origins[name], real.speed))
            else:
                readings.append((name, base.position_of(name), base.speed_of(name)))
        telemetry = replace(
            base,
            # A reading may come in just after the tick has begun.
            measured_s=min(measured_s - self._start_s, self._clock.now_s),
            **summed(readings),
        )
        spreader = self._wiring.spreader
        return _with_spreader(telemetry, spreader, values) if spreader else telemetry


def _with_spreader(telemetry: Telemetry, config: SpreaderConfig, values: Values) -> Telemetry:
    roll_rad, pitch_rad = (math.radians(number(tag, values)) for tag in config.tilt_deg)
    states = {(True, False): Lock.LOCKED, (False, True): Lock.OPEN}
    pairs = zip(at_corners(config.locked, values), at_corners(config.open, values), strict=True)
    a, b, c, d = (states.get(pair, Lock.TURNING) for pair in pairs)
    return replace(
        telemetry,
        rope_load_n=number(config.rope_load_n, values),
        tilt_rad=(roll_rad, pitch_rad),
        wind_mps=number(config.wind_mps, values),
        landed_pins=at_corners(config.landed, values),
        locks=(a, b, c, d),
    )


def access_codes(wiring: Wiring) -> Outputs:
    codes: Outputs = []
    for access in filter(None, (config.access for config in wiring.links.values())):
        code = secret(access.code_env)
        if not (code.isdecimal() and len(code) <= 18 and _holds(access.tag.address, int(code))):
            cause = "is not a whole number that fits its tag's type"
            raise InputError(f"the environment variable {access.code_env} {cause}")
        codes.append((access.tag, int(code)))
    return codes


def _holds(address: Address, number: int) -> bool:
    try:
        return address.as_stored(number) == number
    except ValueError:
        return False


def _is_on(flag: Flag | None, values: Values) -> bool:
    return flag is not None and is_set(flag, values)
