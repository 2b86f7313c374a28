"""The wall's clock, in ticks."""

import contextlib
import gc
import math
import os
import sys
import time
from collections.abc import Iterator

from cranelab.core.units import TICK_S

_PRIORITY = 10  # of the real-time kind, which takes root or an rtprio limit
_SWITCH_S = 0.0005


class WallClock:
    """A tick that was missed is left out, and not made up."""

    def __init__(self) -> None:
        self.start_s = time.monotonic()
        self.now_s = self.due_s = 0.0

    @property
    def late_s(self) -> float:
        return time.monotonic() - self.start_s - self.due_s

    def advance(self) -> None:
        self.due_s += TICK_S
        time.sleep(max(-self.late_s, 0.0))
        self.now_s = time.monotonic() - self.start_s

    def skip_missed(self) -> None:
        self.due_s += TICK_S * max(math.floor(self.late_s / TICK_S), 0)


def favour_this_process() -> None:
    """For a process of our own. Threads that start after this inherit its priority."""
    sys.setswitchinterval(_SWITCH_S)
    with contextlib.suppress(PermissionError):
        os.sched_setscheduler(0, os.SCHED_RR, os.sched_param(_PRIORITY))


def spare_the_loop_from_collection() -> None:
    """A full collection of all that was imported would take several ticks."""
    gc.collect()
    gc.freeze()


@contextlib.contextmanager
def without_long_collections() -> Iterator[None]:
    """The same for a while, in a process that may be a user's."""
    spare_the_loop_from_collection()
    try:
        yield
    finally:
        gc.unfreeze()


def give_way() -> None:
    """On Linux, for the calling thread alone."""
    os.nice(2)
