"""The lockstep link: lines of text over TCP. We say `tick N T`, and the stack says `done N`."""

import asyncio
import socket
from collections.abc import Callable, Coroutine, Sequence
from typing import Any

from cranelab.runtime.emulator.stack import Stack

_LOOK_S = 0.02  # how often a wait looks at the stack's process
_TO_EXIT_S = 5.0
_LONGEST_LINE = 1024


class Breach(Exception):
    """What the stack did in place of its part. It completes "the stack …"."""


class Left(Breach):
    """It exited with status 0."""


class Handshake:
    def __init__(
        self, stack: Stack, stall_timeout_s: float, on_progress: Callable[[], None]
    ) -> None:
        self._stack, self._stall_timeout_s, self._on_progress = stack, stall_timeout_s, on_progress
        self._writer: asyncio.StreamWriter | None = None

    async def accept(self, listener: socket.socket) -> None:
        listener.setblocking(False)
        accepting = asyncio.get_running_loop().sock_accept(listener)
        if not (accepted := await self._patiently(accepting, lambda: self._stack.has_exited)):
            if self._stack.has_exited:
                raise Breach(f"{self._stack.fate} before it connected")
            raise Breach(f"did not connect to the lockstep port within {self._stall_timeout_s:g} s")
        listener.close()
        link = accepted[0]
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._reader, self._writer = await asyncio.open_connection(sock=link, limit=_LONGEST_LINE)

    async def tick(self, number: int, now_s: float, news: Sequence[str]) -> None:
        """Returns once the stack has finished the tick. Raises `Breach`."""
        self._send(*news, f"tick {number} {now_s:.6f}")
        when = f"at tick {number} ({now_s:.2f} s)"
        answer = await self._patiently(self._line())
        if answer is None:
            raise Breach(f"was silent for {self._stall_timeout_s:g} s {when}")
        if not answer:
            if not await self._exits_within(self._stall_timeout_s):
                raise Breach(f"closed the lockstep link {when}")
            kind = Breach if self._stack.status else Left
            raise kind(f"{self._stack.fate} {when}, before the move was done")
        if answer.split() != [b"done", b"%d" % number]:
            said = answer[:60].decode(errors="replace").strip()
            raise Breach(f"sent {said!r} {when}, where 'done {number}' was due")

    async def end(self) -> None:
        """The drives go on answering while it shuts down."""
        self._send("end")
        self.close()
        await self._exits_within(_TO_EXIT_S)

    def close(self) -> None:
        if self._writer:
            self._writer.close()

    def _send(self, *lines: str) -> None:
        if self._writer and not self._writer.is_closing():
            self._writer.write("".join(f"{line}\n" for line in lines).encode())

    async def _line(self) -> bytes:
        """Empty once the link has closed."""
        try:
            return await self._reader.readuntil()
        except asyncio.LimitOverrunError:
            return await self._reader.read(_LONGEST_LINE)
        except (asyncio.IncompleteReadError, ConnectionError):
            return b""

    async def _exits_within(self, limit_s: float) -> bool:
        for _ in range(round(limit_s / _LOOK_S)):
            if self._stack.has_exited:
                break
            self._on_progress()
            await asyncio.sleep(_LOOK_S)
        return self._stack.has_exited

    async def _patiently(
        self, work: Coroutine[Any, Any, Any], in_vain: Callable[[], bool] = lambda: False
    ) -> Any:
        """None if it is not done in time."""
        task = asyncio.create_task(work)
        try:
            # Counted in slices, so that a pause of the whole machine is not held against it.
            for _ in range(round(self._stall_timeout_s / _LOOK_S) + 1):
                last_look = in_vain()
                await asyncio.wait([task], timeout=_LOOK_S)
                if task.done():
                    return task.result()
                if last_look:
                    break
                self._on_progress()
            return None
        finally:
            task.cancel()
