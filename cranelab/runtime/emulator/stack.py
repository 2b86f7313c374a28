"""A team's own command, as a process: its start, its output and its end."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from multiprocessing.connection import wait
from pathlib import Path
from typing import IO

from cranelab.core.errors import InputError, MachineError
from cranelab.runtime.emulator import reaper

KEPT_BYTES = 1 << 20
_TAIL_BYTES, _TAIL_LINES = 2000, 20
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class Stack:
    def __init__(
        self, command: Sequence[str], cwd: Path, placeholders: Mapping[str, str], scratch: Path
    ) -> None:
        """A placeholder is a `{name}` in the command, and a `CRANELAB_NAME` in its environment.

        `scratch` is removed when the stack ends, even if this process has been killed.
        """
        if not command:
            raise InputError("command: it is empty")
        places = re.compile(rf"\{{({'|'.join(placeholders)})\}}")
        words = [places.sub(lambda place: placeholders[place[1]], word) for word in command]
        variables = {f"CRANELAB_{name.upper()}": value for name, value in placeholders.items()}
        refusal = f"command: cannot start {command[0][:200]!r} in {cwd}"
        try:
            self._reaper = subprocess.Popen(
                [sys.executable, "-P", reaper.__file__, scratch, *words],
                bufsize=0,
                cwd=cwd,
                env=os.environ | variables,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,  # so that it outlives a signal to our whole group
            )
        except (OSError, ValueError) as error:
            raise InputError(f"{refusal}: {getattr(error, 'strerror', error)}") from None
        assert self._reaper.stdin and self._reaper.stdout  # noqa: PT018
        self._lifeline, self._news = self._reaper.stdin, self._reaper.stdout
        self._status: int | None = None
        self.output = bytearray()  # the last `KEPT_BYTES` of its stdout and stderr
        self._reader = threading.Thread(target=self._read, args=[self._reaper.stderr], daemon=True)
        self._reader.start()
        if (news := self._news.readline().decode()) != "\n":
            self.end(lambda: None)
            if news:
                raise InputError(f"{refusal}: {news.strip()}")
            raise MachineError(f"the process that starts the command has died\n{self.tail}")

    @property
    def status(self) -> int | None:
        """None while it runs, and negative for a signal."""
        if self._status is None and wait([self._news.fileno()], 0):
            self._status = int(self._news.readline() or -signal.SIGKILL)  # it dies with its reaper
        return self._status

    @property
    def has_exited(self) -> bool:
        return self.status is not None

    @property
    def fate(self) -> str:
        assert self.status is not None
        if self.status >= 0:
            return f"exited with status {self.status}"
        return f"was ended by signal {-self.status} ({signal.strsignal(-self.status)})"

    @property
    def tail(self) -> str:
        """The end of its output, fit for a terminal or for XML."""
        text = _COLOUR.sub("", self.output[-_TAIL_BYTES:].decode(errors="replace"))
        return "\n".join(
            "".join(char if char.isprintable() else " " for char in line)
            for line in text.strip().splitlines()[-_TAIL_LINES:]
        )

    def end(self, while_waiting: Callable[[], None]) -> None:
        """Returns once nothing of it runs."""
        self._lifeline.close()
        with self._news:
            while self._reaper.poll() is None:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self._reaper.wait(0.5)
                while_waiting()
        self._reader.join(0.5)  # it may have handed its output to a service that goes on

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            while data := os.read(pipe.fileno(), 1 << 16):
                self.output += data
                del self.output[:-KEPT_BYTES]
