"""Many runs in a pool of processes, and what each costs."""

from collections.abc import Callable, Sequence
from concurrent.futures import TimeoutError as Overdue
from statistics import fmean, median
from typing import NamedTuple, Self

from pebble import ProcessExpired

from cranelab.core.errors import InputError
from cranelab.runtime import Simulation
from cranelab.scenarios import Scenario
from cranelab.studies.batch.pool import worker_pool
from cranelab.studies.tuning.analysis import Analysis, analyse

COST_S_PER_MM = 0.5
_MISHAP_S = 60.0  # on top of running out of time: waiting is always better than a bad landing
_LEAST_PATIENCE_S, _PATIENCE = 120.0, 10.0  # the second is in wall seconds for each simulated one


class Flight(NamedTuple):
    outcome: str
    reason: str
    cost_s: float
    time_s: float | None = None
    corner_error_mm: float | None = None


class Tally(NamedTuple):
    """The medians are of those that landed."""

    runs: int
    landed: int
    mishaps: int
    cost_s: float
    time_s: float | None
    corner_error_mm: float | None

    @classmethod
    def of(cls, flights: Sequence[Flight]) -> Self:
        landed = [one for one in flights if one.outcome == "landed"]
        return cls(
            runs=len(flights),
            landed=len(landed),
            mishaps=sum(one.outcome in ("missed", "fault", "collision") for one in flights),
            cost_s=fmean(one.cost_s for one in flights),
            time_s=median(one.time_s or 0 for one in landed) if landed else None,
            corner_error_mm=median(one.corner_error_mm or 0 for one in landed) if landed else None,
        )


def fly(scenario: Scenario) -> Flight:
    with Simulation(scenario, renderer="mesa") as simulation:
        while not simulation.finished:
            simulation.step()
        result = simulation.result()
    time_s, error_mm = result.metrics["time_s"], result.metrics["corner_error_mm"]
    if result.outcome != "landed" or time_s is None or error_mm is None:
        return _not_landed(scenario, result.outcome, result.reason)
    return Flight("landed", result.reason, time_s + COST_S_PER_MM * error_mm, time_s, error_mm)


def _not_landed(scenario: Scenario, outcome: str, reason: str) -> Flight:
    waited_s = scenario.timeout_s + COST_S_PER_MM * 40  # dearer than any landing
    return Flight(outcome, reason, waited_s + _MISHAP_S * (outcome not in ("held", "timeout")))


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

    def fly(self, scenarios: Sequence[Scenario], seeds: Sequence[int]) -> list[list[Flight]]:
        """Each scenario on the same seeds."""
        runs = [one.model_copy(update={"seed": seed}) for one in scenarios for seed in seeds]
        futures = [
            self._pool.schedule(fly, [run], timeout=_LEAST_PATIENCE_S + _PATIENCE * run.timeout_s)
            for run in runs
        ]
        flights = []
        for run, future in zip(runs, futures, strict=True):
            try:
                flights.append(future.result())
            except (ProcessExpired, Overdue) as error:
                flights.append(_not_landed(run, "fault", f"its process hung or died: {error}"))
            except InputError as error:  # a law may refuse some of its params' combinations
                flights.append(_not_landed(run, "fault", str(error)))
            self._on_flight()
        return [flights[n * len(seeds) : (n + 1) * len(seeds)] for n in range(len(scenarios))]

    def analyse(self, scenario: Scenario) -> Analysis | str:
        """Or why it could not be."""
        try:
            return self._pool.schedule(_analysed, [scenario], timeout=_LEAST_PATIENCE_S).result()
        except (ProcessExpired, Overdue) as error:
            return f"its process hung or died: {error}"
