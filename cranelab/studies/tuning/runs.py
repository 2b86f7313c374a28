"""Many runs in a pool of processes, and what each costs."""

import logging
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
_MIN_TIMEOUT_S, _WALL_S_PER_SIMULATED_S = 120.0, 10.0
NO_VERDICT, INTRUSION = "crashed", "missed intrusion"
HARMS = ("collision", INTRUSION, "missed", "fault", NO_VERDICT)  # the gravest first

_log = logging.getLogger(__name__)


class ScoredRun(NamedTuple):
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
    def of(cls, runs: Sequence[ScoredRun]) -> Self:
        landed = [one for one in runs if one.outcome == "landed"]
        return cls(
            runs=len(runs),
            landed=len(landed),
            passed=sum(one.passed for one in runs),
            at_least=tuple(
                sum(one.outcome in HARMS[: rank + 1] for one in runs) for rank in range(len(HARMS))
            ),
            cost_s=fmean(one.cost_s for one in runs),
            time_s=median(one.time_s or 0 for one in landed) if landed else None,
            corner_error_mm=median(one.corner_error_mm or 0 for one in landed) if landed else None,
        )


def score(scenario: Scenario) -> ScoredRun:
    with imported_afresh(), Simulation(scenario, renderer="mesa") as simulation:
        result = simulation.run()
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
    return ScoredRun("landed", result.reason, cost_s, time_s, error_mm, result.passed)


def _not_landed(scenario: Scenario, outcome: str, reason: str) -> ScoredRun:
    waited_s = scenario.timeout_s + COST_S_PER_MM * 40  # dearer than any landing
    return ScoredRun(
        outcome, reason, waited_s + (_MISHAP_S if outcome in HARMS else 0), passed=False
    )


def _analysed(scenario: Scenario) -> Analysis | str:
    try:
        return analyse(scenario)
    except (Exception, SystemExit) as error:  # the controller's own, which the runs report in full
        return f"{type(error).__name__}: {error}"


class RunExecutor:
    """A pool that scores runs. A controller that hangs or crashes loses only its own run."""

    def __init__(self, jobs: int, on_run: Callable[[], None]) -> None:
        self._pool = worker_pool(jobs)
        self._on_run = on_run

    def close(self) -> None:
        self._pool.stop()
        self._pool.join()

    def run(self, groups: Sequence[Sequence[Scenario]]) -> list[list[ScoredRun]]:
        scenarios = [one for group in groups for one in group]
        futures = [
            self._pool.schedule(
                score, [run], timeout=_MIN_TIMEOUT_S + _WALL_S_PER_SIMULATED_S * run.timeout_s
            )
            for run in scenarios
        ]
        runs = []
        for run, future in zip(scenarios, futures, strict=True):
            try:
                runs.append(future.result())
            except (ProcessExpired, Overdue) as error:
                runs.append(_not_landed(run, NO_VERDICT, f"its process hung or died: {error}"))
            except InputError as error:  # a controller may refuse some of its params' combinations
                runs.append(_not_landed(run, "fault", str(error)))
            if (last := runs[-1]).outcome in HARMS:
                _log.warning("seed %d: %s: %s", run.seed, last.outcome, last.reason)
            self._on_run()
        in_turn = iter(runs)
        return [list(islice(in_turn, len(group))) for group in groups]

    def analyse(self, scenario: Scenario) -> Analysis | str:
        """Or why it could not be."""
        try:
            return self._pool.schedule(_analysed, [scenario], timeout=_MIN_TIMEOUT_S).result()
        except (ProcessExpired, Overdue) as error:
            return f"its process hung or died: {error}"
