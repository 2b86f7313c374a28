"""The terminal as an operator's desk: why the crane waits, and lines typed while it runs."""

import contextlib
import os
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from cranelab.core.log_routing import in_this_context
from cranelab.core.text import printable

if TYPE_CHECKING:
    from cranelab.runtime import Progress


def on_lines(handle: Callable[[str], None]) -> None:
    """On a thread, until the input ends."""
    signal.signal(signal.SIGTTIN, signal.SIG_IGN)  # a job in the background would be suspended

    def read() -> None:
        with open(0, "rb", buffering=0, closefd=False) as lines:
            while True:
                try:
                    if not (line := lines.readline(200)):
                        return
                    handle(line.decode(errors="replace").strip())
                except OSError:
                    time.sleep(1.0)

    if sys.stdin is not None:
        threading.Thread(target=in_this_context(read), daemon=True).start()


def enter_key() -> threading.Event:
    """Only a person at a terminal can acknowledge: never a pipe, which could do it by rote."""
    pressed = threading.Event()
    if sys.stdin is not None and sys.stdin.isatty():
        on_lines(lambda line: pressed.set())
    return pressed


def commentary() -> Callable[["Progress"], None]:
    """A line for each change. A stalled terminal must not hold up the run."""
    lines: queue.SimpleQueue[str] = queue.SimpleQueue()
    said: Progress | None = None

    def say(now: "Progress") -> None:
        nonlocal said
        if not (said and now.says_the_same_as(said)):
            said = now
            news = ": ".join(filter(None, (now.phase, now.reason))) or "drawing the report"
            clock = f"{now.time_s:6.1f} s  " if now.phase else ""
            lines.put(clock + printable(news.partition("\n")[0]))

    def show() -> None:
        with contextlib.suppress(OSError):
            while True:
                os.write(2, f"{lines.get()}\n".encode())

    threading.Thread(target=show, daemon=True).start()
    return say
