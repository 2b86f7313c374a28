"""Things that happen to a run from outside, each stamped with the tick at which it did."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from cranelab.core.signals import Phase


@dataclass(kw_only=True)
class Entry:
    key: str = ""  # in the scenario, such as faults.0
    label: str
    begin: Callable[[float], None]  # given the time
    at_s: float | None = None
    at_phase: Phase | None = None
    began_s: float | None = None


class Timeline:
    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries = list(entries)

    def begin_due(self, now_s: float, phase: Phase) -> None:
        for entry in self.entries:
            on_time = entry.at_s is not None and now_s >= entry.at_s - 1e-9
            if entry.began_s is None and (on_time or entry.at_phase is phase):
                entry.began_s = now_s
                entry.begin(now_s)
