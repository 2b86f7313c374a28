"""A drive as its commander meets it: a state machine, a brake with its delays, and a watchdog."""

import math
from collections.abc import Callable
from enum import Enum, auto
from typing import Literal

from cranelab.core.units import TICK_S, clamp
from cranelab.hil.axis_config import AxisConfig
from cranelab.hil.profiles import CIA402_MODES
from cranelab.hil.protocols.address import Address
from cranelab.hil.servers.memory import Memory
from cranelab.hil.signals import Outputs, is_set, number, raw
from cranelab.hil.tags import Tag

WatchdogKind = Literal["commands", "any-message"]  # what resets it

TIMEOUT_MS = 200.0
TORQUE_LOST = "its torque was taken away while its brake was open"
TIMED_OUT = "no command came in time, so it brakes"
TRIPPED = "no command came in time, so it trips: its torque goes, and its brake drops"
_AT_REST = 0.002
# Without torque. These are typical of a spring-applied brake and a geared hoist, not measured.
_BRAKE_BITES_S, _BRAKE_MPS2, _HOIST_FALLS_MPS2 = 0.15, 1.0, 1.0
_BRAKE_DELAYS_S = {"hoist": 0.4}  # to open, and to close, under power
_OTHER_BRAKE_DELAY_S = 0.1


class _Request(Enum):
    RUN = auto()
    HALT = auto()  # at speed 0, with the brake open
    RAMP_STOP = auto()
    QUICK_STOP = auto()
    COAST = auto()
    TRIP = auto()  # the drive itself takes its torque away


class EmulatedDrive:
    def __init__(
        self,
        name: str,
        config: AxisConfig,
        memory: Memory,
        heartbeat: Address | None,
        watchdog: WatchdogKind,
        on_event: Callable[[str], None],
    ) -> None:
        self._config, self._memory, self._heartbeat = config, memory, heartbeat
        self._watchdog, self._on_event = watchdog, on_event
        self._brake_s = _BRAKE_DELAYS_S.get(name, _OTHER_BRAKE_DELAY_S)
        self._falls_mps2 = _HOIST_FALLS_MPS2 if name == "hoist" else 0.0
        self._trips = config.profile == "abb"  # it has no ramp for a fault
        self.faulted = self.energised = self._brake_open = False
        self.timed_out_at_rest = False
        self.freewheeling: float | None = None  # its speed, while it runs on without torque
        self._opens_s = self._closes_s = self._bites_s = math.inf
        self._request = _Request.COAST
        self._word = 0
        self._inhibited = True  # ABB: until bit 0 has been 0
        self._stage = 0x40  # CiA 402: as its status word shows it

    @property
    def settings(self) -> Outputs:
        """Its parameters, as a commissioning engineer would have left them."""
        config, watchdog = self._config, self._config.watchdog
        assert watchdog is not None
        return [
            (watchdog.timeout_ms, TIMEOUT_MS),
            (watchdog.action, 1),
            (watchdog.brake_control, True),
            (config.mode_display, CIA402_MODES[config.mode].MODE if config.mode else 0),
            (config.quick_stop_option, 2),
            (config.disable_operation_option, 1),
        ]

    def reset(self) -> None:
        self.faulted = self.timed_out_at_rest = False

    @property
    def asked(self) -> float:
        """The reference that stands in its registers, in SI."""
        config, values = self._config, self._memory.values
        assert config.command is not None
        speed = number(config.command, values)
        if config.forward and config.reverse:
            speed = abs(speed) * (is_set(config.forward, values) - is_set(config.reverse, values))
        return (config.sign or 1) * config.TO_SI * speed if math.isfinite(speed) else 0.0

    def step(self, now_s: float, speed: float, *, emergency: bool, enabled: bool) -> float:
        """The speed that the motor is to have."""
        if self.energised and not self.faulted and now_s - self._fed_s > self._timeout_s:
            self.faulted = True
            self.timed_out_at_rest = self._is_at_rest(speed) and not self.asked
            self._on_event(TRIPPED if self._trips else TIMED_OUT)
        request = self._request = self._read_request(emergency)
        if request in (_Request.RUN, _Request.HALT):
            if not self.energised or math.isfinite(self._closes_s):
                self.energised = True
                self._opens_s, self._closes_s = now_s + self._brake_s, math.inf
            self._brake_open = now_s >= self._opens_s
        elif request in (_Request.COAST, _Request.TRIP) and self.energised:
            if self._brake_open:
                self._lose_torque(now_s, speed, asked=request is _Request.COAST)
            self.energised = self._brake_open = False
        elif self.energised and self._is_at_rest(speed):
            self._brake_open, self._closes_s = False, min(self._closes_s, now_s + self._brake_s)
            self.energised = now_s < self._closes_s
        self._freewheel(now_s)
        return self.asked if request is _Request.RUN and self._brake_open and enabled else 0.0

    def outputs(self, position: float, speed: float) -> Outputs:
        config, to_own = self._config, (self._config.sign or 1) / self._config.TO_SI
        return [
            (config.position, to_own * position + (config.zero or 0.0)),
            (config.speed, to_own * speed),
            (
                config.status,
                self._abb_status() if config.profile == "abb" else self._cia402_status(),
            ),
            (config.ready, self._brake_open and not self.faulted),
            (config.fault, self.faulted),
            (config.brake_open, self._brake_open),
        ]

    def _is_at_rest(self, speed: float) -> bool:
        return abs(speed) < _AT_REST * self._config.TO_SI

    def _lose_torque(self, now_s: float, speed: float, *, asked: bool) -> None:
        assert self._config.watchdog is not None
        if asked:
            self._on_event(TORQUE_LOST)
        has_brake = self._setting(self._config.watchdog.brake_control) != 0
        self.freewheeling, self._bites_s = speed, now_s + _BRAKE_BITES_S if has_brake else math.inf

    def _freewheel(self, now_s: float) -> None:
        if self.freewheeling is None:
            return
        if self._brake_open or (now_s >= self._bites_s and not self.freewheeling):
            self.freewheeling = None
        elif now_s < self._bites_s:
            self.freewheeling += self._falls_mps2 * TICK_S
        else:
            per_metre = self._config.TO_SI * self._config.TOLERANCE / AxisConfig.TOLERANCE
            self.freewheeling -= clamp(self.freewheeling, _BRAKE_MPS2 * per_metre * TICK_S)

    def _setting(self, tag: Tag | None) -> float | None:
        return None if tag is None else raw(tag, self._memory.values)

    @property
    def _fed_s(self) -> float:
        assert self._config.command is not None
        if self._watchdog == "any-message":
            return self._memory.addressed_s.get(self._config.command.address.device, -math.inf)
        return self._commanded_s

    @property
    def _commanded_s(self) -> float:
        """A PLC watches the heartbeat, and a drive its control word and reference."""
        if self._heartbeat and not self._config.control:
            return self._memory.changed_s[self._heartbeat]
        tags = filter(None, (self._config.control, self._config.command))
        return max(self._memory.written_s[tag.address] for tag in tags)

    @property
    def _timeout_s(self) -> float:
        assert self._config.watchdog is not None
        return number(self._config.watchdog.timeout_ms, self._memory.values) / 1000 or math.inf

    def _read_request(self, emergency: bool) -> _Request:
        config, values = self._config, self._memory.values
        if config.control:
            word = int(raw(config.control, values))
            if word & ~self._word & 0x80 and self.faulted and not self.energised:
                self.reset()
            self._word = word
            request = (
                self._abb_request(word) if config.profile == "abb" else self._cia402_request(word)
            )
        else:
            fed = self._commanded_s > -math.inf
            request = (
                _Request.RUN
                if fed and (not config.run or is_set(config.run, values))
                else _Request.RAMP_STOP
            )
        if self.faulted or emergency:
            self._inhibited, self._stage = True, 0x07 if self.energised else 0x40
            return _Request.TRIP if self.faulted and self._trips else _Request.QUICK_STOP
        return request

    def _abb_request(self, word: int) -> _Request:
        if word & 0x06 != 0x06:
            self._inhibited = True
            return _Request.QUICK_STOP if word & 0x02 else _Request.COAST
        self._inhibited = self._inhibited and bool(word & 0x01)
        if self._inhibited or word & 0x0401 != 0x0401:
            return _Request.RAMP_STOP
        if not word & 0x08:
            return _Request.COAST
        return _Request.RUN if word & 0x70 == 0x70 else _Request.HALT

    def _abb_status(self) -> int:
        bits = (
            not (self._inhibited or self.faulted),
            self.energised,
            self.energised and self._request in (_Request.RUN, _Request.HALT),
            self.faulted,
            self._word & 0x02,
            self._word & 0x04 and (self.faulted or self._request is not _Request.QUICK_STOP),
            self._inhibited,
        )
        return 0x0200 | sum(bool(bit) << place for place, bit in enumerate(bits))

    def _cia402_request(self, word: int) -> _Request:
        stage, asked = self._stage, word & 0x0F
        if not asked & 0x02:
            stage = 0x40
        elif not asked & 0x04:
            stage = 0x07 if self.energised else 0x40
        elif not asked & 0x01 and stage != 0x07:
            stage = 0x21
        elif asked == 0x07 and stage in (0x21, 0x27):
            stage = 0x23
        elif asked == 0x0F and stage != 0x40:
            stage = 0x27
        self._stage = stage
        config = self._config
        ramp_is_off = self._setting(config.mode_display) == 2 and word & 0x70 != 0x70
        if stage == 0x27:
            return _Request.HALT if word & 0x0100 or ramp_is_off else _Request.RUN
        if stage == 0x23 and self._setting(config.disable_operation_option) != 0:
            return _Request.RAMP_STOP
        if stage == 0x07 and self._setting(config.quick_stop_option) != 0:
            return _Request.QUICK_STOP
        return _Request.COAST

    def _cia402_status(self) -> int:
        return 0x0200 | ((0x0F if self.energised else 0x08) if self.faulted else self._stage)
