"""One of our modules in a process of its own, and messages to and from it.

`multiprocessing` would run a user's script again in the child, to find its main module.
"""

import atexit
import contextlib
import queue
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

from cranelab.core.log_routing import collect_whole_process, current_sink, in_this_context

_CLOSE = object()


class Channel:
    """`send` never waits, and may be called from any thread or a signal's handler."""

    def __init__(self, descriptor: int, kill_peer: Callable[[], None] = lambda: None) -> None:
        self.kill_peer = kill_peer
        self._connection = Connection(descriptor)
        self._outgoing: queue.SimpleQueue[object] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._send_all, daemon=True)
        self._thread.start()

    def send(self, message: object) -> None:
        self._outgoing.put(message)

    def receive(self, timeout_s: float | None = None) -> Any:
        """None if nothing came in time. Raises `EOFError` once the other side has gone."""
        try:
            return self._connection.recv() if self._connection.poll(timeout_s) else None
        except OSError:
            raise EOFError from None

    def close(self) -> None:
        self._outgoing.put(_CLOSE)
        self._thread.join(2.0)
        self._connection.close()

    def _send_all(self) -> None:
        with contextlib.suppress(OSError):
            while (message := self._outgoing.get()) is not _CLOSE:
                self._connection.send(message)


@contextlib.contextmanager
def child(module: str, timeout_s: float) -> Iterator[Channel]:
    """The child must end when the channel does. It is given `timeout_s` to do so."""
    ours, theirs = socket.socketpair()
    our_log, their_log = socket.socketpair()  # apart, so that no record delays a message
    with theirs, their_log:
        descriptors = [theirs.fileno(), their_log.fileno()]
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", module, *map(str, descriptors)],
            stdin=subprocess.DEVNULL,
            pass_fds=descriptors,
        )
    channel = Channel(ours.detach(), process.kill)
    relay = partial(_relay_log, Connection(our_log.detach()))
    (relaying := threading.Thread(target=in_this_context(relay), daemon=True)).start()
    try:
        yield channel
    finally:
        channel.close()
        try:
            process.wait(timeout_s)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
        relaying.join(2.0)


def _relay_log(connection: Connection) -> None:
    sink = current_sink()
    with connection, contextlib.suppress(EOFError, OSError):
        while True:
            entry = connection.recv()
            if sink:
                sink(entry)


def to_parent() -> Channel:
    """In the child. From then on, what it logs goes to the parent's log."""
    log = Channel(int(sys.argv[2]))
    atexit.register(log.close)
    collect_whole_process(log.send)
    return Channel(int(sys.argv[1]))
