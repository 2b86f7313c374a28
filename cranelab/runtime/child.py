"""One of our modules in a process of its own, and messages to and from it.

`multiprocessing` would run a user's script again in the child, to find its main module.
"""

import contextlib
import queue
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from typing import Any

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
def child(module: str, patience_s: float) -> Iterator[Channel]:
    """The child must end when the channel does. It is given `patience_s` to do so."""
    ours, theirs = socket.socketpair()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", module, str(theirs.fileno())],
            stdin=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
        )
    channel = Channel(ours.detach(), process.kill)
    try:
        yield channel
    finally:
        channel.close()
        try:
            process.wait(patience_s)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def to_parent() -> Channel:
    return Channel(int(sys.argv[1]))
