"""Hands each log record to the sink of the context that made it. The root logger is left alone."""

import logging
import re
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from functools import partial
from typing import Any, NamedTuple

_LIBRARIES = ("pymodbus", "asyncua")
_BYTE = re.compile(r"0x[0-9a-f]{1,2}\b", re.IGNORECASE)

_ours = logging.getLogger("cranelab")


class Entry(NamedTuple):
    """A record as plain values, which can wait in a queue or go to another process."""

    created_s: float
    level: str
    logger: str
    text: str


Sink = Callable[[Entry], None]  # it must never block

_sink: ContextVar[Sink | None] = ContextVar("sink", default=None)


class _Router(logging.Handler):
    """Attached while any sink is open."""

    def __init__(self) -> None:
        super().__init__()
        self.fallback: Sink | None = None  # for a context that has no sink
        self._attached, self._users, self._users_lock = ExitStack(), 0, threading.Lock()
        self._root_from: float = logging.WARNING

    def emit(self, record: logging.LogRecord) -> None:
        is_ours = record.name.partition(".")[0] == _ours.name
        if is_ours and record.levelno >= self._root_from and logging.root.handlers:
            logging.root.callHandlers(record)
        if (sink := current_sink()) and (is_ours or record.levelno >= logging.WARNING):
            try:
                text = self.format(record)
            except Exception:
                text = str(record.msg)
            if not is_ours:  # pymodbus adds its last frames, and they may hold an access code
                text = _BYTE.sub("0x..", text.partition("\n")[0])
            sink(Entry(record.created, record.levelname, record.name, text))

    def add_user(self) -> None:
        with self._users_lock:
            self._users += 1
            if self._users == 1:
                self._attach()

    def remove_user(self) -> None:
        with self._users_lock:
            self._users -= 1
            if not self._users:
                self._attached.close()

    def _attach(self) -> None:
        undo, level = self._attached.callback, _ours.getEffectiveLevel()
        for logger in (_ours, *map(logging.getLogger, _LIBRARIES)):
            logger.addHandler(self)
            undo(logger.removeHandler, self)
        # A log needs INFO. The application's own handlers still get only what they got before.
        self._root_from = level if _ours.propagate else float("inf")
        undo(_ours.setLevel, _ours.level)
        undo(setattr, _ours, "propagate", _ours.propagate)
        _ours.propagate = False
        _ours.setLevel(min(level, logging.INFO))
        undo(setattr, warnings, "showwarning", warnings.showwarning)
        warnings.showwarning = partial(_log_and_show, warnings.showwarning)


_router = _Router()


def _log_and_show(show: Callable[..., None], message: Any, category: type, *place: Any) -> None:
    _ours.warning("%s: %s", category.__name__, message)
    show(message, category, *place)


def current_sink() -> Sink | None:
    return _sink.get() or _router.fallback


@contextmanager
def collected_by(sink: Sink) -> Iterator[None]:
    _router.add_user()
    token = _sink.set(sink)
    try:
        yield
    finally:
        _sink.reset(token)
        _router.remove_user()


def collect_whole_process(sink: Sink) -> None:
    """For a child process, all of whose threads serve one run."""
    _router.fallback = sink
    _router.add_user()


def in_this_context(target: Callable[[], object]) -> Callable[[], object]:
    """A thread's target, so that what the thread logs goes to the log that is open now."""
    return partial(copy_context().run, target)
