"""Many runs in a pool of processes, and what each costs."""

from collections.abc import Callable, Sequence
from concurrent.futures import TimeoutError as Overdue
from itertools import islice
from statistics import fmean, median
from typing import NamedTuple, Self

from pebble import ProcessExpired

from cranelab.core.errors import InputError
from cranelab.core.plugins import imported_afresh
from cranelab.runtime import Simulation
from cranelab.scenarios import Scenario
from cranelab.studies.batch.pool import worker_pool
from cranelab.studies.tuning.analysis import Analysis, analyse

COST_S_PER_MM = 0.5
_MISHAP_S = 60.0  # on top of running out of time: waiting is always better than a bad landing
_MIN_PATIENCE_S, _PATIENCE = 120.0, 10.0  # the second is in wall seconds for each simulated one
NO_VERDICT, INTRUSION = "crashed", "missed intrusion"
HARMS = ("collision", INTRUSION, "missed", "fault", NO_VERDICT)  # the gravest first


class Flight(NamedTuple):
    outcome: str
    reason: str
    cost_s: float
    time_s: float | None = None
    corner_error_mm: float | None = None
    passed: bool = True  # the scenario's own checks


class Tally(NamedTuple):
    """The medians are of those that landed."""

    runs: int
    landed: int
    passed: int
    at_least: tuple[int, ...]  # the runs that ended in each of `HARMS`, or a graver one
    cost_s: float
    time_s: float | None
    corner_error_mm: float | None

    @classmethod
    def of(cls, flights: Sequence[Flight]) -> Self:
        landed = [one for one in flights if one.outcome == "landed"]
        return cls(
            runs=len(flights),
            landed=len(landed),
            passed=sum(one.passed for one in flights),
            at_least=tuple(
                sum(one.outcome in HARMS[: rank + 1] for one in flights)
                for rank in range(len(HARMS))
            ),
            cost_s=fmean(one.cost_s for one in flights),
            time_s=median(one.time_s or 0 for one in landed) if landed else None,
            corner_error_mm=median(one.corner_error_mm or 0 for one in landed) if landed else None,
        )


def fly(scenario: Scenario) -> Flight:
    with imported_afresh(), Simulation(scenario, renderer="mesa") as simulation:
        while not simulation.finished:
            simulation.step()
        result = simulation.result()
    time_s, error_mm = result.metrics["time_s"], result.metrics["corner_error_mm"]
    outcome: str = result.outcome
    if outcome != "collision" and any(
        check.name == "missed_intrusions" and not check.passed for check in result.checks
    ):
        outcome = INTRUSION
    elif outcome == "landed" and result.metrics["pick_time_s"] is None:
        outcome = "timeout"  # it touched down, but its move was not done
    if outcome != "landed" or time_s is None or error_mm is None:
        return _not_landed(scenario, outcome, result.reason)._replace(passed=result.passed)
    cost_s = time_s + COST_S_PER_MM * error_mm
    return Flight("landed", result.reason, cost_s, time_s, error_mm, result.passed)


def _not_landed(scenario: Scenario, outcome: str, reason: str) -> Flight:
    waited_s = scenario.timeout_s + COST_S_PER_MM * 40  # dearer than any landing
    return Flight(outcome, reason, waited_s + _MISHAP_S * (outcome in HARMS), passed=False)


def _analysed(scenario: Scenario) -> Analysis | str:
    try:
        return analyse(scenario)
    except (Exception, SystemExit) as error:  # the law's own, which the runs report in full
        return f"{type(error).__name__}: {error}"


class Fleet:
    """A law that hangs or crashes its process loses that run, and no other."""

    def __init__(self, jobs: int, on_flight: Callable[[], None]) -> None:
        self._pool = worker_pool(jobs)
        self._on_flight = on_flight

    def close(self) -> None:
        self._pool.stop()
        self._pool.join()

    def fly(self, groups: Sequence[Sequence[Scenario]]) -> list[list[Flight]]:
        runs = [run for group in groups for run in group]
        futures = [
            self._pool.schedule(fly, [run], timeout=_MIN_PATIENCE_S + _PATIENCE * run.timeout_s)
            for run in runs
        ]
        flights = []
        for run, future in zip(runs, futures, strict=True):
            try:
                flights.append(future.result())
            except (ProcessExpired, Overdue) as error:
                flights.append(_not_landed(run, NO_VERDICT, f"its process hung or died: {error}"))
            except InputError as error:  # a law may refuse some of its params' combinations
                flights.append(_not_landed(run, "fault", str(error)))
            self._on_flight()
        in_turn = iter(flights)
        return [list(islice(in_turn, len(group))) for group in groups]

    def analyse(self, scenario: Scenario) -> Analysis | str:
        """Or why it could not be."""
        try:
            return self._pool.schedule(_analysed, [scenario], timeout=_MIN_PATIENCE_S).result()
        except (ProcessExpired, Overdue) as error:
            return f"its process hung or died: {error}"
