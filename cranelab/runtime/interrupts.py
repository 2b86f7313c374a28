"""Signals that ask a program to end, as calls that leave it to end tidily."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

# A closed terminal and Ctrl-Z would each leave a crane with no one watching it.
ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP)


@contextmanager
def on_signals(handle: Callable[[str], None]) -> Iterator[None]:
    """`handle` is given the signal's name. Python allows this only on the main thread."""
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in ENDINGS:
                before = signal.signal(number, lambda got, _: handle(signal.Signals(got).name))
                restore.callback(signal.signal, number, before)
        yield
