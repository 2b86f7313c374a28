"""The tags that a server offers, and when each was last written."""

import math
import time
from collections.abc import Callable

from cranelab.hil.protocols.address import Address, Values
from cranelab.hil.wiring import Wiring


class Memory:
    """Times are on `clock`."""

    def __init__(self, wiring: Wiring, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        wires = [wire for wire in wiring.wires() if wire.tag.fixed is None]
        self.values: dict[Address, float] = {wire.tag.address: 0.0 for wire in wires}
        self.writable = {wire.tag.address for wire in wires if wire.written}
        self.written_s = dict.fromkeys(self.writable, -math.inf)
        self.changed_s = dict(self.written_s)
        self.requests = 0  # to write, refused ones too
        self.addressed_s: dict[int | None, float] = {}  # by device, with any message

    def note_message(self, device: int | None) -> None:
        self.addressed_s[device] = self._clock()

    def receive(self, values: Values) -> None:
        now_s = self._clock()
        for address, value in values.items():
            self.written_s[address] = now_s
            if value != self.values[address]:
                self.values[address], self.changed_s[address] = value, now_s
