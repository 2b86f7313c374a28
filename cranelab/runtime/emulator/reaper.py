"""The process reaper: runs a command, and ends all that it started once it exits or stdin closes.

A process of its own, because one that is killed cannot clean up after itself. It is run by its
path and imports nothing of cranelab, so that it starts at once.

Arguments: a folder to remove when our input closes, and the command. It prints an empty line
once the command runs, or else why it does not; and the command's exit status once all has ended.
"""

import contextlib
import ctypes
import os
import select
import shutil
import signal
import subprocess
import sys
import time

import psutil

_TO_TERMINATE_S = 2.0
_POLL_S = 0.01
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36


def supervise(command: list[str]) -> None:
    prctl = ctypes.CDLL(None).prctl
    prctl(_PR_SET_CHILD_SUBREAPER, 1)  # a daemon that leaves the group then becomes our child
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):  # each closes our input
        signal.signal(number, lambda *_: os.dup2(os.open(os.devnull, os.O_RDONLY), 0))
    try:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            start_new_session=True,
            preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGKILL),
        )
    except OSError as error:
        _say(error.strerror)
        return
    _say("")
    while _runs(process) and not select.select([0], [], [], _POLL_S)[0]:
        pass
    os.killpg(process.pid, signal.SIGTERM)
    until_s = time.monotonic() + _TO_TERMINATE_S
    while _runs(process) and time.monotonic() < until_s:
        time.sleep(_POLL_S)
    os.killpg(process.pid, signal.SIGKILL)
    status = process.wait()
    while orphans := psutil.Process().children():
        for orphan in orphans:
            orphan.kill()
            orphan.wait()
    _say(status)


def _runs(process: subprocess.Popen[bytes]) -> bool:
    """Without reaping it, so that its group's number cannot pass to another."""
    return os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None


def _say(what: object) -> None:
    with contextlib.suppress(BrokenPipeError):
        os.write(1, f"{what}\n".encode())


if __name__ == "__main__":
    try:
        supervise(sys.argv[2:])
        os.read(0, 1)  # until then, frames may still be written to the folder
    finally:
        shutil.rmtree(sys.argv[1], ignore_errors=True)
