"""What the user is told about compiling."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from cranelab.core.errors import MachineError

NOTICE = "First use: compiling for this machine. It may take a minute, and is kept for next time."


@contextmanager
def compile_notice() -> Iterator[None]:
    from cranelab.core.compiling import on_first_compile

    try:
        with on_first_compile(_tell):
            yield
    except RuntimeError as error:
        if "no locator available" not in str(error):  # numba has no class of error for it
            raise
        raise MachineError(
            "compiled code can be kept neither beside cranelab nor in ~/.cache; set"
            " NUMBA_CACHE_DIR to a folder that you can write to"
        ) from None


def _tell() -> None:
    # While rich draws bars it stands in for `sys.stderr`, and puts this line above them.
    with suppress(OSError):  # a closed pipe must not fail the compiler
        print(NOTICE, file=sys.stderr, flush=True)
