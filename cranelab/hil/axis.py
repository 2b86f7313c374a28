"""One real axis: its readings in SI, its state, and the words that command it."""

import math
from typing import NamedTuple

from cranelab.core.crane import AxisSpec
from cranelab.hil.axis_config import AxisConfig
from cranelab.hil.following import Following
from cranelab.hil.links.link import Values
from cranelab.hil.profiles import Abb, State, profile_of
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


def read_axis(keys: AxisConfig, values: Values) -> Reading:
    """In the crane's own coordinates."""
    assert keys.sign and keys.position and keys.speed  # noqa: PT018
    to_si = keys.sign * keys.TO_SI
    return Reading(
        position=to_si * (number(keys.position, values) - (keys.zero or 0.0)),
        speed=to_si * number(keys.speed, values),
        state=_state(keys, values),
        brake_open=keys.brake_open is None or is_set(keys.brake_open, values),
    )


def tolerance(keys: AxisConfig) -> float:
    return keys.TO_SI * (keys.tolerance or keys.TOLERANCE)


def is_moving(keys: AxisConfig, reading: Reading) -> bool:
    return not abs(reading.speed) < _AT_REST * tolerance(keys)


def is_running(keys: AxisConfig, reading: Reading) -> bool:
    return reading.state is (State.RUNNING if keys.status else State.READY)


def _state(keys: AxisConfig, values: Values) -> State:
    if keys.status:
        return profile_of(keys).state(int(raw(keys.status, values)))
    if keys.fault and is_set(keys.fault, values):
        return State.FAULT
    return State.NOT_READY if keys.ready and not is_set(keys.ready, values) else State.READY


class DrivenAxis:
    def __init__(self, keys: AxisConfig, spec: AxisSpec, origin: float) -> None:
        """`spec`'s travel counts from `origin`."""
        self.keys, self._spec = keys, spec
        self._following = Following(spec, tolerance(keys), keys.delay_ms / 1000)
        spare = _OVERTRAVEL_S * tolerance(keys)
        self._travel = (spec.travel[0] + origin - spare, spec.travel[1] + origin + spare)
        inputs = (keys.position, keys.speed, keys.status, keys.ready, keys.fault, keys.brake_open)
        self._tags = [tag.address for tag in inputs if tag]
        self._powered_s: float | None = None
        self._first_word_s = math.inf
        self._at_rest_by_s = -math.inf  # after that, reference 0 has had its chance
        self._has_run = self._disobeys = self.ready = self.stopping = False
        self._status: int | None = None

    def observe(self, now_s: float, measured_s: float, values: Values) -> str:
        """What is wrong, or nothing. `values` has only what can be believed."""
        keys, self._status = self.keys, None
        self.ready = self.stopping = False
        if not all(math.isfinite(values.get(address, math.nan)) for address in self._tags):
            return ""
        reading = read_axis(keys, values)
        self._status = int(raw(keys.status, values)) if keys.status else None
        running = is_running(keys, reading)
        self.ready = running and reading.brake_open
        if self._powered_s is not None:
            spec = self._spec
            ramp_s = abs(reading.speed) / spec.max_accel + 2 * spec.max_accel / spec.max_jerk
            self._at_rest_by_s = now_s + ramp_s + 3 * spec.behind_s + keys.delay_ms / 1000
        departure = self._following.departure(measured_s, reading.position, reading.speed)
        if not self._travel[0] <= reading.position <= self._travel[1]:
            departure = "it is outside its travel"
        elif departure and now_s > self._at_rest_by_s:
            departure = "it moves, though it is not asked to"
        self._disobeys = self._disobeys or bool(departure)
        self.stopping = (
            is_moving(keys, reading) and now_s <= self._at_rest_by_s and not self._disobeys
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
        answered = self.keys.profile == "abb" and now_s - self._first_word_s > _ANSWER_S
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
        keys = self.keys
        own = speed / ((keys.sign or 1) * keys.TO_SI)
        outputs: Outputs = [
            (keys.command, abs(own) if keys.forward else own),
            (keys.forward, own > 0),
            (keys.reverse, own < 0),
            (keys.run, run or moving),
        ]
        if keys.control:
            outputs.append((keys.control, profile_of(keys).control(status, run=run, moving=moving)))
        return outputs
