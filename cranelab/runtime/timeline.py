"""Things that happen to a run from outside, each stamped with the tick at which it did."""

import math
from bisect import insort
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from cranelab.core.signals import Phase
from cranelab.scenarios import Scenario
from cranelab.scenarios.faults import Fault
from cranelab.sim.drive import Drive
from cranelab.sim.plant import Plant
from cranelab.sim.realise.cameras import inject_fault
from cranelab.sim.realise.yard import true_yard
from cranelab.sim.shutter import Shutter
from cranelab.sim.walks import Walk
from cranelab.sim.world import World


@dataclass(kw_only=True)
class Entry:
    key: str = ""  # in the scenario, such as faults.0
    label: str
    begin: Callable[[float], None]  # given the time
    at_s: float | None = None
    at_phase: Phase | None = None
    began_s: float | None = None
    end: Callable[[float], None] | None = None
    for_s: float | None = None


class Timeline:
    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries = list(entries)
        self._changes: list[Entry] = []  # in time order, so that only the next is looked at
        self._next, self._is_held = 0, False

    @property
    def history(self) -> list[tuple[str, str, float | None]]:
        """Each entry's key and label, and when it began, if it did."""
        changes = enumerate(self._changes)
        return [
            *((entry.key, entry.label, entry.began_s) for entry in self.entries),
            *((f"changes.{index}", entry.label, entry.began_s) for index, entry in changes),
        ]

    def change(self, at_s: float, label: str, begin: Callable[[float], None]) -> None:
        entry = Entry(label=label, begin=begin, at_s=at_s)
        insort(self._changes, entry, lo=self._next, key=lambda one: one.at_s or 0.0)

    def hold(self) -> None:
        """Nothing begins until it is released."""
        self._is_held = True

    def release(self, now_s: float) -> None:
        """Its times count from now."""
        self._is_held = False
        for entry in self.entries:
            entry.at_s = None if entry.at_s is None else entry.at_s + now_s

    def begin_due(self, now_s: float, phase: Phase) -> None:
        if self._is_held:
            return
        for entry in self.entries:
            on_time = entry.at_s is not None and now_s >= entry.at_s - 1e-9
            if entry.began_s is None and (on_time or entry.at_phase is phase):
                entry.began_s = now_s
                entry.begin(now_s)
            elif (
                entry.end
                and entry.began_s is not None
                and now_s >= entry.began_s + (entry.for_s or math.inf) - 1e-9
            ):
                entry.end(now_s)
                entry.end = None
        while self._next < len(self._changes):
            if ((entry := self._changes[self._next]).at_s or 0.0) > now_s + 1e-9:
                break
            entry.began_s, self._next = now_s, self._next + 1
            entry.begin(now_s)


def timeline_of(scenario: Scenario, world: World, shutters: Mapping[str, Shutter]) -> Timeline:
    """Of the scenario's faults and workers."""
    faults = fault_entries(scenario, shutters, world.plant)
    return Timeline([*faults, *worker_entries(scenario, world.sim.walks)])


def fault_entries(
    scenario: Scenario, shutters: Mapping[str, Shutter], plant: Plant | None = None
) -> Iterator[Entry]:
    for index, fault in enumerate(scenario.faults):
        entry = _entry(
            f"faults.{index}",
            fault.label,
            partial(inject_fault, fault, shutters),
            fault.at_s,
            fault.at_phase,
        )
        if plant and fault.kind == "gust":
            entry.begin = partial(
                plant.wind.add_gust, for_s=fault.for_s or 0.0, peak_mps=fault.peak_mps or 0.0
            )
        elif plant and fault.axis:
            arm_m = (
                math.hypot(*true_yard(scenario).size.corner_hole_m((1, 1)))
                if fault.axis == "skew"
                else 1.0
            )
            act = partial(_break_drive, plant.drives[fault.axis], fault, arm_m)
            entry.begin, entry.end, entry.for_s = (
                partial(act, True),
                partial(act, False),
                fault.for_s,
            )
        yield entry


def _break_drive(drive: Drive, fault: Fault, arm_m: float, broken: bool, now_s: float) -> None:
    if fault.drift_mps is None:
        drive.force(0.0 if broken else None)
    else:
        drive.drift += fault.drift_mps / arm_m * (1 if broken else -1)


def worker_entries(scenario: Scenario, walks: Sequence[Walk]) -> Iterator[Entry]:
    for index, (worker, walk) in enumerate(zip(scenario.workers, walks, strict=True)):
        yield _entry(f"workers.{index}", "a worker", walk.begin, worker.start_s, worker.at_phase)


def _entry(
    key: str, label: str, begin: Callable[[float], None], at_s: float | None, phase: str | None
) -> Entry:
    if phase is None:
        return Entry(key=key, label=label, begin=begin, at_s=at_s or 0.0)
    return Entry(key=key, label=label, begin=begin, at_phase=Phase(phase))
