"""Recording on a thread, so that a slow disk delays nothing."""

import math
import queue
import threading
import time
from collections.abc import Callable

from cranelab.results.recording import Recorder

Entry = Callable[[Recorder], None]

_FLUSH_S = 0.25
_LONGEST_BACKLOG_S = 5.0


class AsyncRecorder:
    """Entries wait until it is given a recorder."""

    def __init__(self) -> None:
        self._waiting: queue.SimpleQueue[tuple[float, Entry] | None] = queue.SimpleQueue()
        self._thread: threading.Thread | None = None
        self._failure = ""
        self._oldest_s = math.inf  # when the entry in hand was added

    @property
    def trouble(self) -> str:
        if time.monotonic() - self._oldest_s > _LONGEST_BACKLOG_S:
            self._failure = self._failure or "the disk cannot keep up with the recording"
        return self._failure

    def add(self, entry: Entry) -> None:
        if not self._failure:
            self._waiting.put((time.monotonic(), entry))

    def start(self, recorder: Recorder) -> None:
        self._thread = threading.Thread(target=self._write, args=[recorder], daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._waiting.put(None)
        if self._thread:
            self._thread.join(2 * _LONGEST_BACKLOG_S)

    def _write(self, recorder: Recorder) -> None:
        began_s = flushed_s = time.monotonic()
        try:
            with recorder:
                while waiting := self._waiting.get():
                    self._oldest_s = max(waiting[0], began_s)
                    waiting[1](recorder)
                    if time.monotonic() - flushed_s > _FLUSH_S:
                        recorder.flush()
                        flushed_s = time.monotonic()
                    self._oldest_s = math.inf
        except Exception as error:
            cause = error.strerror if isinstance(error, OSError) else repr(error)
            self._failure = self._failure or f"the recording cannot be written: {cause}"
