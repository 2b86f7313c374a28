"""Every link of a rig, opened and polled. Until it is given orders, it only reads."""

import logging
import math
import time
from collections.abc import Iterable
from contextlib import ExitStack
from typing import NamedTuple, Self

from cranelab.core.units import TICK_S
from cranelab.hil.links import open_link
from cranelab.hil.poller import Order, Poller
from cranelab.hil.protocols.address import Address, Values
from cranelab.hil.protocols.link import HEARTBEAT_S, Link, LinkError
from cranelab.hil.wiring import Wiring

_LATE_S = 0.015  # beyond a link's timeout, a reading is stale
_FIRST_READING_S = 2.0
_WATCH_OUTPUTS_S = 0.3

_log = logging.getLogger(__name__)


class Snapshot(NamedTuple):
    """Every link at one moment: each has either its values, or its trouble."""

    measured_s: float  # of the oldest values, on the monotonic clock
    values: dict[Address, float]
    troubles: dict[str, str]


class Bus:
    """A link that cannot be opened has its reason in `trouble`, and the others go on."""

    def __init__(self, wiring: Wiring, *, to_command: bool, emulated: bool = False) -> None:
        """With `to_command`, it also makes sure of the outputs, by reading them.

        If the rig is said to be `emulated`, each link is asked whether that is so.
        """
        self._wiring, self._emulated = wiring, emulated
        self.not_emulated: list[str] = []
        self._pollers: dict[str, Poller] = {}
        self._unopened: dict[str, str] = {}
        self._troubled: set[str] = set()  # as last logged
        self.settings: dict[Address, float] = {}  # of the tags that are read once
        self.outputs: list[dict[Address, float]] = [{}, {}]  # as found, and a moment later
        with ExitStack() as opened:
            opened.callback(self.close)
            for name in wiring.links:
                try:
                    self._open(name, to_command)
                except LinkError as error:
                    self._unopened[name] = str(error)
            until_s = time.monotonic() + _FIRST_READING_S
            while time.monotonic() < until_s and any(map(self._is_awaited, self._pollers)):
                time.sleep(TICK_S)
            opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        for poller in self._pollers.values():
            poller.close()

    def trouble(self, name: str) -> str:
        """Why this link cannot be believed; empty if it can."""
        trouble = self._trouble(name)
        if trouble and name not in self._troubled:
            self._troubled.add(name)
            _log.warning("link %s: %s", name, trouble)
        elif not trouble and name in self._troubled:
            self._troubled.remove(name)
            _log.info("link %s answers again", name)
        return trouble

    def _trouble(self, name: str) -> str:
        if name in self._unopened:
            return self._unopened[name]
        poller, config = self._pollers[name], self._wiring.links[name]
        if poller.failure or poller.sample is None:
            return poller.failure or "no reading has come"
        sample, max_age_s = poller.sample, config.timeout_ms / 1000 + _LATE_S
        if time.monotonic() - sample.measured_s <= max_age_s:
            return ""
        # Only a reading that came after the counter was due to change can blame the PLC.
        if sample.asked_s - sample.measured_s > HEARTBEAT_S:
            return "its readings are stale: the PLC's heartbeat stands"
        return (
            f"its replies are late: a reading may be {1000 * max_age_s:g} ms old, and the slowest"
            f" that has lately come took {1000 * poller.round_trip_s:.0f} ms"
        )

    def latest(self) -> Snapshot:
        troubles = {name: why for name in self._wiring.links if (why := self.trouble(name))}
        sound = (one.sample for name, one in self._pollers.items() if name not in troubles)
        samples = [sample for sample in sound if sample]
        values = {address: value for one in samples for address, value in one.values.items()}
        measured_s = min((one.measured_s for one in samples), default=math.inf)
        return Snapshot(measured_s, values, troubles)

    def round_trip_s(self, name: str) -> float:
        return self._pollers[name].round_trip_s

    def send(self, order: Order | None) -> None:
        """Each link gets its own part of it."""
        for name, poller in self._pollers.items():
            own = order and order._replace(
                values=_of_link(order.values, name), stop=_of_link(order.stop, name)
            )
            poller.post(own if own and own.values else None)

    def fall_silent(self, for_s: float) -> None:
        for poller in self._pollers.values():
            poller.fall_silent(for_s)

    def _open(self, name: str, to_command: bool) -> None:
        config = self._wiring.links[name]
        wires = [w for w in self._wiring.wires() if w.tag.link == name and w.tag.fixed is None]
        once = _addresses(w.tag.address for w in wires if w.once)
        cyclic = _addresses(w.tag.address for w in wires if not (w.once or w.written))
        secret = config.access.tag.address if config.access else None
        written = _addresses(w.tag.address for w in wires if w.written and to_command)
        link = open_link(config, once + cyclic, written)
        try:
            self.settings |= link.read(once) if once else {}
            self._watch(link, [address for address in written if address != secret])
            if self._emulated and not link.is_the_emulator():
                self.not_emulated.append(name)
        except BaseException:
            link.close()
            raise
        pulse = config.heartbeat.back.address if config.heartbeat else None
        self._pollers[name] = Poller(link, cyclic, pulse)

    def _watch(self, link: Link[Address], outputs: list[Address]) -> None:
        """Whoever else commands the rig shows in its outputs."""
        if outputs:
            self.outputs[0] |= link.read(outputs)
            time.sleep(_WATCH_OUTPUTS_S)
            self.outputs[1] |= link.read(outputs)

    def _is_awaited(self, name: str) -> bool:
        return bool(self._trouble(name)) and not self._pollers[name].failure


def _addresses(addresses: Iterable[Address]) -> list[Address]:
    return list(dict.fromkeys(addresses))


def _of_link(values: Values, name: str) -> dict[Address, float]:
    return {address: value for address, value in values.items() if address.link == name}
