"""The two ways in which a command can fail before it has a verdict."""


class InputError(Exception):
    """A user's file or argument is wrong. The message names the place and the cause."""


class MachineError(Exception):
    """The computer cannot do the job. The message says what to install or fix."""
