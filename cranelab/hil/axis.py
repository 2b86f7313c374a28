"""One real axis: its readings in SI, its state, and the words that command it."""

from typing import NamedTuple

from cranelab.core.crane import AxisSpec
from cranelab.hil.axis_keys import AxisKeys
from cranelab.hil.following import Following
from cranelab.hil.links.link import Values
from cranelab.hil.profiles import PROFILES, State
from cranelab.hil.signals import is_set, number, raw
from cranelab.hil.tags import Tag

_AT_REST = 0.2  # of the tolerance
_START_S = 5.0  # to run, and to open its brake
_OVERTRAVEL_S = 2.0  # at the tolerance


class Reading(NamedTuple):
    position: float
    speed: float
    state: State
    brake_open: bool


def read_axis(keys: AxisKeys, values: Values) -> Reading:
    """In the crane's own coordinates."""
    assert keys.sign and keys.position and keys.speed  # noqa: PT018
    to_si = keys.sign * keys.TO_SI
    return Reading(
        position=to_si * (number(keys.position, values) - (keys.zero or 0.0)),
        speed=to_si * number(keys.speed, values),
        state=_state(keys, values),
        brake_open=keys.brake_open is None or is_set(keys.brake_open, values),
    )


def tolerance(keys: AxisKeys) -> float:
    return keys.TO_SI * (keys.tolerance or keys.TOLERANCE)


def is_moving(keys: AxisKeys, reading: Reading) -> bool:
    return not abs(reading.speed) < _AT_REST * tolerance(keys)


def _state(keys: AxisKeys, values: Values) -> State:
    if keys.status:
        return PROFILES[keys.profile].state(int(raw(keys.status, values)))
    if keys.fault and is_set(keys.fault, values):
        return State.FAULT
    return State.NOT_READY if keys.ready and not is_set(keys.ready, values) else State.READY


class DrivenAxis:
    def __init__(self, keys: AxisKeys, spec: AxisSpec, origin: float) -> None:
        """`spec`'s travel counts from `origin`."""
        self.keys = keys
        self._following = Following(spec, tolerance(keys), keys.delay_ms / 1000)
        spare = _OVERTRAVEL_S * tolerance(keys)
        self._travel = (spec.travel[0] + origin - spare, spec.travel[1] + origin + spare)
        self._powered_s: float | None = None
        self._has_run = self._follows_us = False
        self.ready = self.moving = False
        self._status: int | None = None

    def observe(self, now_s: float, measured_s: float, values: Values | None) -> str:
        """What is wrong, or nothing. Without `values`, its link cannot be believed."""
        keys, self._status = self.keys, None
        self.ready = self.moving = False
        if values is None:
            return ""
        reading = read_axis(keys, values)
        self._status = int(raw(keys.status, values)) if keys.status else None
        self.moving = is_moving(keys, reading)
        running = reading.state is (State.RUNNING if keys.status else State.READY)
        self.ready = running and reading.brake_open
        # Once it has let go and come to rest, the axis is the driver's again.
        self._follows_us = self._powered_s is not None or (self._follows_us and self.moving)
        departure = self._following.departure(measured_s, reading.position, reading.speed)
        if reading.state in (State.FAULT, State.EMERGENCY):
            return f"its drive is {reading.state}"
        if not self._travel[0] <= reading.position <= self._travel[1]:
            return "it is outside its travel"
        if self._powered_s is not None and not self.ready:
            if self._has_run:
                return "its drive stopped running, or closed its brake"
            if now_s - self._powered_s > _START_S:
                what = "open its brake" if running else f"start: it is {reading.state}"
                return f"its drive did not {what}"
        self._has_run = self._powered_s is not None and (self._has_run or self.ready)
        return departure and (departure if self._follows_us else "something else moves it")

    def let_go(self) -> None:
        self._powered_s = None

    def command(self, now_s: float, speed: float, *, power: bool) -> list[tuple[Tag | None, float]]:
        if not power:
            self._powered_s = None
        elif self._powered_s is None:
            self._powered_s = now_s
        speed = speed if power and self.ready else 0.0
        self._following.commanded(now_s, speed)
        return self._outputs(
            speed, self._status, run=power, moving=self.moving and self._follows_us
        )

    def stop(self) -> list[tuple[Tag | None, float]]:
        """For a drive whose state is not known."""
        return self._outputs(0.0, None, run=False, moving=False)

    def _outputs(
        self, speed: float, status: int | None, *, run: bool, moving: bool
    ) -> list[tuple[Tag | None, float]]:
        keys = self.keys
        own = speed / ((keys.sign or 1) * keys.TO_SI)
        outputs: list[tuple[Tag | None, float]] = [
            (keys.command, abs(own) if keys.forward else own),
            (keys.forward, own > 0),
            (keys.reverse, own < 0),
            (keys.run, run or moving),
        ]
        if keys.control:
            outputs.append(
                (keys.control, PROFILES[keys.profile].control(status, run=run, moving=moving))
            )
        return outputs
