"""Runs the probes in a process of their own, and outlives it."""

import contextlib
import json
import select
import signal
import subprocess
import sys
from typing import NamedTuple

TIMEOUT_S = 120.0


class Answer(NamedTuple):
    worked: bool
    text: str


class Prober:
    """Close it. It cannot use Pebble, which may be the package that is broken."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[str] | None = None

    def ask(self, probe: str, *arguments: str) -> Answer:
        process = self._process = self._process or subprocess.Popen(
            [sys.executable, "-P", "-m", "cranelab.doctor.probes"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        assert process.stdin and process.stdout  # noqa: PT018
        with contextlib.suppress(BrokenPipeError):
            print(json.dumps([probe, *arguments]), file=process.stdin, flush=True)
        if not select.select([process.stdout], [], [], TIMEOUT_S)[0]:
            answer = Answer(False, f"it hung for {TIMEOUT_S:g} s")
        elif line := process.stdout.readline():
            answer = Answer(*json.loads(line))
        else:
            status = process.wait()
            how = signal.strsignal(-status) if status < 0 else f"status {status}"
            answer = Answer(False, f"it crashed Python ({how})")
        if not answer.worked:  # what is half imported would mislead the next probe
            self.close()
        return answer

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            process.communicate()
