"""Hearing that numba compiles one of our functions, which it does when its cache lacks it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from numba.core import event

_HERE, _ELSEWHERE = "numba:compile", "cranelab:compile"


class _FirstTime(event.Listener):
    def __init__(self, tell: Callable[[], object]) -> None:
        self._tell, self._told = tell, False

    def on_start(self, started: event.Event) -> None:
        # A user's own functions may be compiled in every run, which is no first run of ours.
        ours = started.kind == _ELSEWHERE or _is_ours(started.data["dispatcher"].py_func)
        if ours and not self._told:
            self._told = True
            self._tell()

    def on_end(self, _: event.Event) -> None:
        pass


def _is_ours(function: Callable[..., object]) -> bool:
    return str(function.__module__).startswith("cranelab.")


@contextmanager
def on_first_compile(tell: Callable[[], object]) -> Iterator[None]:
    listener = _FirstTime(tell)
    with event.install_listener(_HERE, listener), event.install_listener(_ELSEWHERE, listener):
        yield


def a_worker_compiles() -> None:
    """Passes on what another process has heard."""
    event.start_event(_ELSEWHERE)
