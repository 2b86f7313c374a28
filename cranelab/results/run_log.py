"""`run.log`: what cranelab and its protocol libraries log during one run or study.

A record goes to the log that is open in the context that made it, so runs on different threads
keep theirs apart. Start a thread that logs with `in_this_context`. Logging only queues the record:
a thread of the log's own writes the file, so a slow disk delays no control loop.
"""

import logging
import queue
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from cranelab.core.log_routing import Entry, collected_by, current_sink
from cranelab.core.secrets import masked, secrets_of
from cranelab.core.text import printable
from cranelab.results.result import Result, versions

LOG = "run.log"
_MAX_QUEUED = 100_000  # beyond this, as with a disk that hangs, records are dropped
_CLOSE_TIMEOUT_S = 5.0

_log = logging.getLogger(__name__)


class _LogFile:
    """Keeps its entries until it is given a folder."""

    def __init__(self) -> None:
        self.secrets: list[str] = []
        self._queue: queue.SimpleQueue[Entry | None] = queue.SimpleQueue()
        self._writer: threading.Thread | None = None

    def __call__(self, entry: Entry) -> None:
        if self._queue.qsize() < _MAX_QUEUED:
            self._queue.put(entry)

    def open(self, path: Path) -> None:
        if self._writer is None:
            self._writer = threading.Thread(target=self._write, args=[path.absolute()], daemon=True)
            self._writer.start()

    def close(self) -> None:
        self._queue.put(None)
        if self._writer:
            self._writer.join(_CLOSE_TIMEOUT_S)

    def _write(self, path: Path) -> None:
        # A full disk is for the result and the recording to report.
        with suppress(OSError), path.open("a", encoding="utf-8", buffering=1) as file:
            while entry := self._queue.get():
                file.write(self._line(entry))

    def _line(self, entry: Entry) -> str:
        text = masked(entry.text, self.secrets)
        time = datetime.fromtimestamp(entry.created_s).astimezone()
        text = printable(text, lines=True).replace("\n", "\n    ")
        return f"{time.isoformat(timespec='milliseconds')} {entry.level} {entry.logger}: {text}\n"


@contextmanager
def run_log() -> Iterator[None]:
    """Logs its block, and any error that ends it, to the folder given to `write_into`.

    It is also a decorator. If no folder is ever given, nothing is written.
    """
    file = _LogFile()
    try:
        with collected_by(file):
            _log.info("versions: %s", ", ".join(map(" ".join, versions().items())))
            try:
                yield
            except BaseException as error:
                _log.error("ended by %s: %s", type(error).__name__, error)
                raise
    finally:
        file.close()


def write_into(folder: Path) -> None:
    """Gives the open log, if there is one, its folder. It adds to a log that is already there."""
    if isinstance(file := current_sink(), _LogFile):
        file.open(folder / LOG)


def hide_secrets(config: Any) -> None:
    """Keeps out of the open log the value of each variable that a key ending in `_env` names."""
    if isinstance(file := current_sink(), _LogFile):
        file.secrets = [*file.secrets, *secrets_of(config)]


def log_verdict(result: Result) -> None:
    for event in result.events:
        if event.kind == "injected":  # the result adds these, so they have not been logged
            _log.info("%.2f s injected %s: %s", event.time_s, event.name, event.detail)
    if failed := [check.name for check in result.checks if not check.passed]:
        _log.warning("checks that failed: %s", ", ".join(failed))
    verdict = "passed" if result.passed else "failed"
    _log.info("verdict: %s, %s: %s", verdict, result.outcome, result.reason)
