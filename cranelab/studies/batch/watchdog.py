"""Ends a worker's process when its run stops moving, and says where it stood."""

import faulthandler
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from numba.core import event

_COMPILE_TIMEOUT_S = 900.0
_FRAMES_SHOWN = 8


class Watchdog(event.Listener):
    """`faulthandler` needs no Python to run, so this holds in a user's compiled code too."""

    def __init__(self, log: IO[str], stall_timeout_s: float) -> None:
        self._log, self.stall_timeout_s = log, stall_timeout_s
        self._fed_s = 0.0

    def feed(self, *_: object) -> None:
        if time.monotonic() - self._fed_s > min(self.stall_timeout_s / 10, 1.0):
            self._allow(self.stall_timeout_s)

    def on_start(self, _: Any) -> None:
        self._allow(max(_COMPILE_TIMEOUT_S, self.stall_timeout_s))

    def on_end(self, _: Any) -> None:
        self._allow(self.stall_timeout_s)

    def _allow(self, seconds: float) -> None:
        self._fed_s = time.monotonic()
        faulthandler.dump_traceback_later(seconds, file=self._log, exit=True)


@contextmanager
def watched(logs: Path, stall_timeout_s: float) -> Iterator[Watchdog]:
    with (logs / str(os.getpid())).open("w") as log:
        watchdog = Watchdog(log, stall_timeout_s)
        faulthandler.enable(log, all_threads=False)
        watchdog.feed()
        try:
            with event.install_listener("numba:compiler_lock", watchdog):
                yield watchdog
        finally:
            faulthandler.cancel_dump_traceback_later()
            faulthandler.disable()


def crash_report(logs: Path, pid: int) -> tuple[bool, str]:
    """Whether that process hung, and its innermost calls."""
    log = logs / str(pid)
    text = log.read_text(errors="replace") if log.exists() else ""
    main_thread = text.partition("\nExtension modules")[0].strip().rpartition("\n\n")[2]
    calls = [line for line in main_thread.splitlines() if line.startswith("  File ")]
    return text.startswith("Timeout"), "\n".join(calls[:_FRAMES_SHOWN])
