"""The two ways in which a command can fail before it has a verdict."""

import signal

BAD_INPUT, MACHINE_FAILED, INTERRUPTED = 2, 3, 130  # exit statuses


class InputError(Exception):
    """A user's file or argument is wrong. The message names the place and the cause."""


class MachineError(Exception):
    """The computer cannot do the job. The message says what to install or fix."""


def process_ending(status: int) -> str:
    """In words. A negative status is a signal's number."""
    if status < 0:
        return f"was killed by signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status % 256}"
