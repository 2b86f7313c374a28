"""One link on its own thread, so that a silent peer delays neither the loop nor other links."""

import contextlib
import math
import threading
import time
from collections.abc import Sequence
from typing import NamedTuple

from cranelab.core.units import TICK_S
from cranelab.hil.links.link import Link, LinkError, Values
from cranelab.hil.tags import Address

_SPARE_S = 0.002  # between the end of a reading and the tick that uses it
_FORGETTING = 0.98  # for each reading, of the longest round trip
_CLOSE_S = 1.5


class Sample(NamedTuple):
    measured_s: float  # on the monotonic clock
    values: Values


class Order(NamedTuple):
    values: Values
    stop: Values  # sent in their place once they are too old, or the link has failed
    until_s: float


class Poller:
    """It writes only when the loop posts an order. So a hung loop starves the drives' watchdogs.

    After a failure, nothing that the link says is believed again.
    """

    def __init__(self, link: Link, reads: Sequence[Address], pulse: Address | None) -> None:
        """A reading is as old as the last change of `pulse`, the PLC's counter."""
        self._link, self._reads, self._pulse = link, tuple(reads), pulse
        self.sample: Sample | None = None
        self.failure = ""
        self.round_trip_s = 0.0
        self._order: Order | None = None
        self._stop: Values = {}
        self._due_s = 0.0
        self._closing = False
        self._news = threading.Condition()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def post(self, order: Order | None) -> None:
        """At each tick. Without an order, it only times the next reading."""
        with self._news:
            self._order = order or self._order
            self._due_s = time.monotonic() + TICK_S - self.round_trip_s - _SPARE_S
            self._news.notify()

    def close(self) -> None:
        with self._news:
            self._closing = True
            self._news.notify()
        self._thread.join(_CLOSE_S)

    def _run(self) -> None:
        while True:
            with self._news:
                while not (self._order or self._closing or time.monotonic() >= self._due_s):
                    self._news.wait(self._due_s - time.monotonic())
                order, self._order = self._order, None
                if self._closing and order is None:  # under the lock, or a last stop is missed
                    break
                if is_due := time.monotonic() >= self._due_s:
                    self._due_s = time.monotonic() + TICK_S + self.round_trip_s + _SPARE_S
            self._exchange(order, read=is_due and not self.failure)
        with contextlib.suppress(LinkError):
            self._link.close()

    def _exchange(self, order: Order | None, *, read: bool) -> None:
        try:
            if order is not None:
                self._stop = order.stop
                late = self.failure or time.monotonic() > order.until_s
                if values := order.stop if late else order.values:
                    self._link.write(values)
            if read:
                self._read()
        except Exception as error:  # whatever it is, the stop must still go out
            if not self.failure:
                self.failure = str(error) if isinstance(error, LinkError) else repr(error)
                with contextlib.suppress(Exception):
                    if self._stop:
                        self._link.write(self._stop)

    def _read(self) -> None:
        asked_s, last = time.monotonic(), self.sample
        values = self._link.read(self._reads) if self._reads else {}
        self.round_trip_s = max(time.monotonic() - asked_s, _FORGETTING * self.round_trip_s)
        if self._pulse and not (last and abs(values[self._pulse] - last.values[self._pulse]) > 0):
            asked_s = last.measured_s if last else -math.inf  # NaN is no change either
        self.sample = Sample(asked_s, values)
