"""One real axis: its readings in SI, its state, and the words that command it."""

import math
from typing import NamedTuple

from cranelab.core.axes import AxisSpec
from cranelab.hil.axis_config import AxisConfig
from cranelab.hil.following import Following
from cranelab.hil.profiles import Abb, State, profile_of
from cranelab.hil.protocols.address import Values
from cranelab.hil.signals import Outputs, is_set, number, raw

_AT_REST = 0.2  # of the tolerance
_START_S = 5.0  # to run, and to open its brake
_ANSWER_S = 0.25
_OVERTRAVEL_S = 2.0  # at the tolerance


class Reading(NamedTuple):
    position: float
    speed: float
    state: State
    brake_open: bool


def read_axis(config: AxisConfig, values: Values) -> Reading:
    """In the crane's own coordinates."""
    assert config.sign and config.position and config.speed  # noqa: PT018
    to_si = config.sign * config.TO_SI
    return Reading(
        position=to_si * (number(config.position, values) - (config.zero or 0.0)),
        speed=to_si * number(config.speed, values),
        state=_state(config, values),
        brake_open=config.brake_open is None or is_set(config.brake_open, values),
    )


def tolerance(config: AxisConfig) -> float:
    return config.TO_SI * (config.tolerance or config.TOLERANCE)


def is_moving(config: AxisConfig, reading: Reading) -> bool:
    return not abs(reading.speed) < _AT_REST * tolerance(config)


def is_running(config: AxisConfig, reading: Reading) -> bool:
    return reading.state is (State.RUNNING if config.status else State.READY)


def _state(config: AxisConfig, values: Values) -> State:
    if config.status:
        return profile_of(config).state(int(raw(config.status, values)))
    if config.fault and is_set(config.fault, values):
        return State.FAULT
    return State.NOT_READY if config.ready and not is_set(config.ready, values) else State.READY


class DrivenAxis:
    def __init__(self, config: AxisConfig, spec: AxisSpec, origin: float) -> None:
        """`spec`'s travel counts from `origin`."""
        self.config, self._spec = config, spec
        self._following = Following(spec, tolerance(config), config.delay_ms / 1000)
        spare = _OVERTRAVEL_S * tolerance(config)
        self._travel = (spec.travel[0] + origin - spare, spec.travel[1] + origin + spare)
        inputs = (
            config.position,
            config.speed,
            config.status,
            config.ready,
            config.fault,
            config.brake_open,
        )
        self._tags = [tag.address for tag in inputs if tag]
        self._powered_s: float | None = None
        self._first_word_s = math.inf
        self._at_rest_by_s = -math.inf  # after that, reference 0 has had its chance
        self._has_run = self._disobeys = self.ready = self.stopping = False
        self._status: int | None = None

    def observe(self, now_s: float, measured_s: float, values: Values) -> str:
        """What is wrong, or nothing. `values` has only what can be believed."""
        config, self._status = self.config, None
        self.ready = self.stopping = False
        if not all(math.isfinite(values.get(address, math.nan)) for address in self._tags):
            return ""
        reading = read_axis(config, values)
        self._status = int(raw(config.status, values)) if config.status else None
        running = is_running(config, reading)
        self.ready = running and reading.brake_open
        if self._powered_s is not None:
            spec = self._spec
            ramp_s = abs(reading.speed) / spec.max_accel + 2 * spec.max_accel / spec.max_jerk
            self._at_rest_by_s = now_s + ramp_s + 3 * spec.behind_s + config.delay_ms / 1000
        departure = self._following.departure(measured_s, reading.position, reading.speed)
        if not self._travel[0] <= reading.position <= self._travel[1]:
            departure = "it is outside its travel"
        elif departure and now_s > self._at_rest_by_s:
            departure = "it moves, though it is not asked to"
        self._disobeys = self._disobeys or bool(departure)
        self.stopping = (
            is_moving(config, reading) and now_s <= self._at_rest_by_s and not self._disobeys
        )
        return self._drive_trouble(now_s, reading, running) or departure

    def let_go(self) -> None:
        self._powered_s = None

    def command(self, now_s: float, speed: float, *, power: bool) -> Outputs:
        if not power:
            self._powered_s = None
        elif self._powered_s is None:
            self._powered_s = now_s
        self._first_word_s = min(self._first_word_s, now_s)
        speed = speed if power and self.ready else 0.0
        self._following.commanded(now_s, speed)
        if self._disobeys:
            return self.stop()
        return self._outputs(speed, self._status, run=power, moving=self.stopping)

    def _drive_trouble(self, now_s: float, reading: Reading, running: bool) -> str:
        if reading.state in (State.FAULT, State.EMERGENCY):
            return f"its drive is {reading.state}"
        # Before our first word, a drive at rest shows the same as one whose stop is pressed.
        answered = self.config.profile == "abb" and now_s - self._first_word_s > _ANSWER_S
        if answered and Abb.is_held_off(self._status or 0):
            return f"its drive is {State.EMERGENCY}"
        if self._powered_s is not None and not self.ready:
            if self._has_run:
                return "its drive stopped running, or closed its brake"
            if now_s - self._powered_s > _START_S:
                what = "open its brake" if running else f"start: it is {reading.state}"
                return f"its drive did not {what}"
        self._has_run = self._powered_s is not None and (self._has_run or self.ready)
        return ""

    def stop(self) -> Outputs:
        """For a drive that disobeys, or whose state is not known."""
        return self._outputs(0.0, None, run=False, moving=False)

    def _outputs(self, speed: float, status: int | None, *, run: bool, moving: bool) -> Outputs:
        config = self.config
        own = speed / ((config.sign or 1) * config.TO_SI)
        outputs: Outputs = [
            (config.command, abs(own) if config.forward else own),
            (config.forward, own > 0),
            (config.reverse, own < 0),
            (config.run, run or moving),
        ]
        if config.control:
            outputs.append(
                (config.control, profile_of(config).control(status, run=run, moving=moving))
            )
        return outputs
