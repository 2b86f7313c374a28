"""One link on its own thread, so that a silent peer delays neither the loop nor other links."""

import contextlib
import math
import threading
import time
from collections.abc import Sequence
from typing import NamedTuple

from cranelab.core.units import TICK_S
from cranelab.hil.protocols.address import Address, Values
from cranelab.hil.protocols.link import Link, LinkError

EXPIRED = "the control loop stalled until its command expired, so the stop was sent"
_SPARE_S = 0.002  # between the end of a reading and the tick that uses it
_FORGETTING = 0.98  # for each reading, of the longest round trip
_CLOSE_S = 1.5


class Sample(NamedTuple):
    """One reading. Its times are on the monotonic clock."""

    measured_s: float  # when the PLC's counter last changed, or `asked_s` if there is none
    values: Values
    asked_s: float


class Order(NamedTuple):
    values: Values
    stop: Values  # sent in their place once they are too old, or the link has failed
    until_s: float
    must_be_renewed: bool = True  # false if it leaves nothing running


class Poller:
    """A link's reads and writes. An order that expires is followed by its stop, and is a failure.

    After a failure it writes only stops, and reads no more: some drives' watchdogs count reads.
    """

    def __init__(
        self, link: Link[Address], reads: Sequence[Address], pulse: Address | None
    ) -> None:
        """A reading is as old as the last change of `pulse`, the PLC's counter."""
        self._link, self._reads, self._pulse = link, tuple(reads), pulse
        self.sample: Sample | None = None
        self.failure = ""
        self.round_trip_s = 0.0
        self._order: Order | None = None
        self._stop: Values = {}
        self._due_s, self._expires_s = 0.0, math.inf
        self._closing = False
        self._news = threading.Condition()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def post(self, order: Order | None) -> None:
        """At each tick. Without an order, it only times the next reading."""
        with self._news:
            now_s = time.monotonic()
            if order and now_s < self._expires_s:  # a late one must not hide the expiry
                self._expires_s = order.until_s if order.must_be_renewed else math.inf
            self._order = order or self._order
            self._due_s = now_s + TICK_S - self.round_trip_s - _SPARE_S
            self._news.notify()

    def fall_silent(self, for_s: float) -> None:
        """Put the next reading off, unless an order comes first."""
        with self._news:
            self._due_s = time.monotonic() + for_s

    def close(self) -> None:
        with self._news:
            self._closing = True
            self._news.notify()
        self._thread.join(_CLOSE_S)

    def step(self) -> None:
        """Do whatever is due."""
        with self._news:
            now_s = time.monotonic()
            order, self._order = self._order, None
            if has_expired := now_s >= self._expires_s:
                self._expires_s = math.inf
            if is_due := now_s >= self._due_s:
                self._due_s = now_s + TICK_S + self.round_trip_s + _SPARE_S
        if order is not None:
            self._stop = order.stop
        if has_expired:
            self._fail(EXPIRED)
        try:
            if order is not None:
                late = self.failure or time.monotonic() > order.until_s
                if values := order.stop if late else order.values:
                    self._link.write(values)
            if is_due and not self.failure:
                self._read()
        except Exception as error:  # whatever it is, the stop must still go out
            self._fail(str(error) if isinstance(error, LinkError) else repr(error))

    def _run(self) -> None:
        while True:
            with self._news:
                while not (self._order or self._closing) and (wait_s := self._idle_s()) > 0:
                    self._news.wait(wait_s)
                if self._closing and self._order is None:  # under the lock, or a stop is missed
                    break
            self.step()
        if math.isfinite(self._expires_s):  # no renewal will come, so nothing may be left on
            self._fail(EXPIRED)
        with contextlib.suppress(LinkError):
            self._link.close()

    def _idle_s(self) -> float:
        return min(self._due_s, self._expires_s) - time.monotonic()

    def _fail(self, cause: str) -> None:
        if not self.failure:
            self.failure = cause
            with contextlib.suppress(Exception):
                if self._stop:
                    self._link.write(self._stop)

    def _read(self) -> None:
        asked_s, last = time.monotonic(), self.sample
        values = self._link.read(self._reads) if self._reads else {}
        self.round_trip_s = max(time.monotonic() - asked_s, _FORGETTING * self.round_trip_s)
        measured_s = asked_s
        if self._pulse and not (last and abs(values[self._pulse] - last.values[self._pulse]) > 0):
            measured_s = last.measured_s if last else -math.inf  # NaN is no change either
        self.sample = Sample(measured_s, values, asked_s)
