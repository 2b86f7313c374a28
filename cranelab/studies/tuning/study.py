"""From a scenario to a folder with its tuned controller and the page about it."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cranelab.core.errors import InputError, MachineError
from cranelab.results import folder as folders
from cranelab.results.run_log import run_log
from cranelab.runtime import Simulation
from cranelab.scenarios import Scenario
from cranelab.scenarios.case import Case
from cranelab.scenarios.document import as_yaml
from cranelab.scenarios.draws import draws_in
from cranelab.scenarios.sources import Source, relative_to
from cranelab.studies.batch.pool import cores
from cranelab.studies.tuning import space
from cranelab.studies.tuning.analysis import Analysis, loses_stability
from cranelab.studies.tuning.runs import HARMS, NO_VERDICT, RunExecutor
from cranelab.studies.tuning.search import Search
from cranelab.studies.tuning.space import Gains, Range, with_gains
from cranelab.studies.tuning.verdict import Trial, objection

CONTROLLER, UNCONFIRMED, PAGE = "controller.yaml", "unconfirmed.yaml", "tuning.html"
_FRESH_FROM = 100_001  # the search counts its seeds from 1
_FRESH_IDEAL = 4  # times as many as the search has
_RUNNERS_UP = 4  # tried in turn, if the best is unstable

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True, kw_only=True)
class Tuning:
    before: Scenario
    after: Scenario  # with the best gains found, even if they are then turned down
    ranges: Mapping[str, Range]
    trials: dict[str, Trial]  # by sensor
    analyses: tuple[Analysis | str, Analysis | str]  # before and after, or why there is none
    objection: str

    @property
    def verdict(self) -> str:
        if self.objection:
            return f"The tuned gains are no better, so the old are kept: {self.objection}"
        old, new = self.trials["cameras"].tallies
        saved = 1 - new.cost_s / old.cost_s
        return f"The tuned gains are better: with cameras they cost {saved:.1%} less"

    @property
    def failure(self) -> str:
        """Why even the gains that are written cannot be used; empty if they can."""
        for sensor, trial in self.trials.items():
            runs = trial.before if self.objection else trial.after
            for run in (one for one in runs if one.outcome == NO_VERDICT):
                return f"a run with {sensor} had no verdict: {run.reason}"
            if all(one.outcome in HARMS for one in runs):
                return f"every run with {sensor} ended in a mishap: {runs[0].reason}"
        return ""

    @property
    def gains(self) -> dict[str, tuple[float | None, float | None]]:
        return {
            key: (space.value_of(self.before, key), space.value_of(self.after, key))
            for key in self.ranges
        }


@run_log()
def tune(
    source: Source,
    overrides: Sequence[str] = (),
    *,
    out: str | Path,
    vary: Sequence[str] = (),
    rounds: int = 6,
    seeds: int = 6,
    jobs: int | None = None,
    on_run: Callable[[str], None] = lambda stage: None,
) -> Tuning:
    """Do what `cranelab tune` does. Raises `InputError` or `MachineError`."""
    from cranelab.studies.tuning.page import page_html

    if not (rounds >= 1 and 2 <= seeds <= 10_000 and (jobs is None or jobs >= 1)):
        raise InputError("tuning needs at least 1 round and 1 job, and from 2 to 10000 seeds")
    case, out = Case.load(source, overrides), Path(out)
    case.refuse_command()
    case.document.refuse(
        (path, "tuning starts from one set of gains, so the controller cannot be drawn")
        for path, _ in draws_in(case.document.data)
        if path[0] == "controller"
    )
    before, drawn = case.check(), cache(case.resolve)
    ranges = space.ranges(before, vary)
    folders.refuse_if_used(out)
    with Simulation(_with_cameras(before), renderer="mesa"):
        pass  # a machine that cannot confirm should say so now, not after the search
    with folders.writing(out):
        folders.make(before, out)
    stage = "Searching"

    def costs(gains: Sequence[Gains], on_seeds: Sequence[int], max_s: float) -> list[list[float]]:
        quick = [
            _ideal(run).model_copy(update={"timeout_s": min(run.timeout_s, max_s)})
            for run in map(drawn, on_seeds)
        ]
        scored = executor.run([[with_gains(run, one) for run in quick] for one in gains])
        return [[run.cost_s for run in runs] for runs in scored]

    search = Search(ranges, costs, range(1, seeds + 1))
    start = {key: span.nearest(space.value_of(before, key)) for key, span in ranges.items()}
    with closing(RunExecutor(jobs or cores(), lambda: on_run(stage))) as executor:
        try:
            search.run(start, rounds, before.seed)
            stage = "Confirming"
            tuning = _confirmed(before, drawn, ranges, search, executor, seeds)
        except (KeyboardInterrupt, MachineError) as error:
            if not (search.ranked and search.ranked[0].gains):
                raise
            best = with_gains(before, search.ranked[0].gains)
            _write(out / UNCONFIRMED, best, "The best so far. No fresh seeds have confirmed it.")
            kept = f"the best gains so far are in {out / UNCONFIRMED}"
            raise type(error)("; ".join([*error.args, kept])) from None
    _log.info("verdict: %s", tuning.verdict)
    _write(out / CONTROLLER, before if tuning.objection else tuning.after, tuning.verdict)
    with folders.writing(out / PAGE):
        folders.write_new(out / PAGE, page_html(tuning))
    return tuning


def _confirmed(
    before: Scenario,
    drawn: Callable[[int], Scenario],
    ranges: Mapping[str, Range],
    search: Search,
    executor: RunExecutor,
    seeds: int,
) -> Tuning:
    old = new = executor.analyse(before)
    after, why_not = before, "the search found none that cost less"
    for candidate in search.ranked[:_RUNNERS_UP]:
        if not candidate.gains:
            break
        its = executor.analyse(tuned := with_gains(before, candidate.gains))
        if not loses_stability(*(None if isinstance(one, str) else one for one in (old, its))):
            after, new, why_not = tuned, its, ""
            break
        why_not = "those that cost less make a stable loop unstable"
    both, trials = [before] if why_not else [before, after], {}
    for name, sensor, count in (
        ("ideal sensor", _ideal, _FRESH_IDEAL * seeds),
        ("cameras", _with_cameras, seeds),
    ):
        runs = [sensor(drawn(seed)) for seed in range(_FRESH_FROM, _FRESH_FROM + count)]
        updates = ({"controller": one.controller} for one in both)
        scored = executor.run([[run.model_copy(update=keys) for run in runs] for keys in updates])
        trials[name] = Trial(scored[0], scored[-1])
    if why_not and not trials["ideal sensor"].tallies[0].landed:
        why_not += f"; the old never landed either ({trials['ideal sensor'].before[0].reason})"
    return Tuning(
        before=before,
        after=after,
        ranges=ranges,
        trials=trials,
        analyses=(old, new),
        objection=why_not or objection(*trials.values()),
    )


def _ideal(scenario: Scenario) -> Scenario:
    return _seen_by(scenario, holes="ideal", people="ideal" if scenario.is_guarded else "none")


def _with_cameras(scenario: Scenario) -> Scenario:
    config = scenario.perception
    default = "lbp" if (config.model or "").lower().endswith(".npz") else "yolo"
    return _seen_by(scenario, holes=default if config.holes == "ideal" else config.holes)


def _seen_by(scenario: Scenario, **keys: str) -> Scenario:
    return scenario.model_copy(update={"perception": scenario.perception.model_copy(update=keys)})


def _write(path: Path, scenario: Scenario, note: str) -> None:
    keys = scenario.controller.model_dump(mode="json", exclude_none=True)
    section = relative_to({"controller": keys}, path.parent)  # so that the two can move together
    comment = "".join(filter(str.isprintable, note.partition("\n")[0]))
    with folders.writing(path):
        folders.write_new(path, f"# {comment}\n{as_yaml({'format': 1} | section)}")
