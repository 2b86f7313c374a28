"""Keeps a user's code from ending the command with a status of its own, such as `os._exit(0)`."""

import ctypes
import os
import signal
import sys
from collections.abc import Callable
from typing import NoReturn

from cranelab.core.errors import MACHINE_FAILED, process_ending

_PASSED_ON = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT}
_PR_SET_PDEATHSIG = 1

_may_fork = False  # only the command's own process may, and not a program that calls it
_status_pipe: int | None = None


def run_command(command: Callable[[], None]) -> None:
    """Around the whole command, which ends by raising `SystemExit`."""
    global _may_fork
    _may_fork, status = True, 1
    try:
        command()
        status = 0
    except SystemExit as ending:
        status = ending.code if isinstance(ending.code, int) else int(ending.code is not None)
        raise
    finally:
        if _status_pipe is not None:
            os.write(_status_pipe, bytes([status % 256]))


def before_own_code() -> None:
    """The command goes on in a child, and this process gives only a status that the child told it.

    Call it before any thread is started.
    """
    global _may_fork, _status_pipe
    if not _may_fork:
        return
    _may_fork, parent, (reader, writer) = False, os.getpid(), os.pipe()
    sys.stdout.flush()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # ignored, it would never come
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, {*_PASSED_ON, signal.SIGCHLD})
    if child := os.fork():
        _watch(child, reader)
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(MACHINE_FAILED)
    signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
    _status_pipe = writer


def _watch(child: int, status_pipe: int) -> NoReturn:
    while not (ended := os.waitpid(child, os.WNOHANG))[0]:
        got = signal.sigwaitinfo({*_PASSED_ON, signal.SIGCHLD})
        if got.si_signo in _PASSED_ON and got.si_pid:  # a terminal's has reached the child too
            os.kill(child, got.si_signo)
    os.set_blocking(status_pipe, False)
    try:
        status = os.read(status_pipe, 1)[0]
    except BlockingIOError:
        ending, status = process_ending(os.waitstatus_to_exitcode(ended[1])), MACHINE_FAILED
        cause = "your own code may have ended it, or crashed"
        print(f"error: there is no verdict, as the process {ending}: {cause}", file=sys.stderr)
    sys.stderr.flush()
    os._exit(status)
