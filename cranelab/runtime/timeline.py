"""Things that happen to a run from outside, each stamped with the tick at which it did."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from cranelab.core.signals import Phase
from cranelab.scenarios import Scenario, build
from cranelab.sim.shutter import Shutter
from cranelab.sim.walks import Walk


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

    @property
    def history(self) -> list[tuple[str, str, float | None]]:
        """Each entry's key and label, and when it began, if it did."""
        return [(entry.key, entry.label, entry.began_s) for entry in self.entries]

    def delay(self, by_s: float) -> None:
        for entry in self.entries:
            entry.at_s = None if entry.at_s is None else entry.at_s + by_s

    def begin_due(self, now_s: float, phase: Phase) -> None:
        for entry in self.entries:
            on_time = entry.at_s is not None and now_s >= entry.at_s - 1e-9
            if entry.began_s is None and (on_time or entry.at_phase is phase):
                entry.began_s = now_s
                entry.begin(now_s)


def fault_entries(scenario: Scenario, shutters: Mapping[str, Shutter]) -> Iterator[Entry]:
    for index, fault in enumerate(scenario.faults):
        label, begin = f"{fault.kind} on {fault.camera}", partial(build.inject, fault, shutters)
        yield _entry(f"faults.{index}", label, begin, fault.at_s, fault.at_phase)


def worker_entries(scenario: Scenario, walks: Sequence[Walk]) -> Iterator[Entry]:
    for index, (worker, walk) in enumerate(zip(scenario.workers, walks, strict=True)):
        yield _entry(f"workers.{index}", "a worker", walk.begin, worker.start_s, worker.at_phase)


def _entry(
    key: str, label: str, begin: Callable[[float], None], at_s: float | None, phase: str | None
) -> Entry:
    if phase is None:
        return Entry(key=key, label=label, begin=begin, at_s=at_s or 0.0)
    return Entry(key=key, label=label, begin=begin, at_phase=Phase(phase))
