"""What `cranelab search` does."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cranelab.core.errors import InputError, MachineError
from cranelab.results import folder as folders
from cranelab.scenarios.case import Case
from cranelab.scenarios.document import as_value, as_yaml, looked_up
from cranelab.scenarios.plan import OverRuns
from cranelab.scenarios.sources import relative_to
from cranelab.studies.batch import varying
from cranelab.studies.batch.batch import Batch, Dispatcher, OnProgress, Workers, batch
from cranelab.studies.batch.job import BatchJob, Record
from cranelab.studies.search.margins import kind_of_failure, margins, tail_bounds
from cranelab.studies.search.proposing import Proposer
from cranelab.studies.search.shrinking import Point, shrunk

MAX_SEARCHED = 5000
_MAX_SHRUNK = 10

_log = logging.getLogger(__name__)


class Failure(NamedTuple):
    found_at_run: int
    record: Record  # once shrunk
    file: Path


class Search(NamedTuple):
    failures: list[Failure]
    outcomes: Counter[str]  # of the runs that searched, without those that shrank
    thinnest: dict[str, float]  # each margin's least value
    refused: Record | None  # the first run that could not be run
    folder: Path
    unjudged: list[str]  # the percentiles that no single run can count against


def search(
    scenario: str | Path,
    vary: Sequence[str],
    overrides: Sequence[str] = (),
    *,
    runs: int = 200,
    first: bool = False,
    workers: Workers = Workers(),  # noqa: B008 (frozen)
    out: str | Path | None = None,
    on_progress: OnProgress = lambda stage, done, total, note: None,
) -> Search:
    """Writes a scenario for each kind of failure, or only for the `first`. Raises `InputError`."""
    if not 1 <= runs <= MAX_SEARCHED:
        raise InputError(f"--runs {runs}: give a number from 1 to {MAX_SEARCHED}")
    case = Case.load(scenario, overrides)
    bounds, unjudged = tail_bounds(case.check(), case.plan.expect)
    case = case.changed(bounds)
    nominal, spans = case.check(), varying.ranges(case, vary)
    varying.check(case, spans)
    proposer, outcomes = Proposer(spans, nominal.seed), Counter[str]()
    found: dict[tuple[str, ...], tuple[int, Record]] = {}
    thinnest: dict[str, float] = {}
    refused = None
    name = f"search-{folders.file_name(nominal.name)}"
    with batch(Dispatcher(workers), out, name, on_progress) as runner:
        while (done := outcomes.total()) < runs and not (first and found):
            proposed = proposer.next_round()[: runs - done]
            seeds = [case.seeds[(done + n) % len(case.seeds)] for n in range(len(proposed))]
            records = _run(runner, case, list(map(proposer.point, proposed)), seeds)
            for shares, record in zip(proposed, records, strict=True):
                outcomes[record.outcome] += 1
                if record.outcome == "bad_input":
                    refused = refused or record
                left = margins(record, nominal, case.plan.expect)
                kind = kind_of_failure(record, case.plan.expect)
                proposer.tell(shares, left, failed=bool(kind))
                thinnest |= {key: min(one, thinnest.get(key, one)) for key, one in left.items()}
                if kind and not (first and found):
                    found.setdefault(kind, (outcomes.total(), record))
            if outcomes["bad_input"] == outcomes.total():
                raise InputError(records[0].reason)
            on_progress("Searching", outcomes.total(), runs, f"({len(found)} kinds of failure)")
        failures, chosen = [], list(found.values())[:_MAX_SHRUNK]
        for number, (at_run, record) in enumerate(chosen, 1):
            on_progress("Shrinking", number - 1, len(chosen), "")
            record = _shrink(runner, case, record)
            file = runner.folder / f"failure-{number}-{record.outcome}.yaml"
            with folders.writing(file):
                file.write_text(_as_file(case, record, file), "utf-8")
            failures.append(Failure(at_run, record, file))
            on_progress("Shrinking", number, len(chosen), "")
        _log.info("verdict: %d kinds of failure in %d runs", len(found), outcomes.total())
    return Search(failures, outcomes, thinnest, refused, runner.folder, unjudged)


def _run(runner: Batch, case: Case, points: list[Point], seeds: list[int]) -> list[Record]:
    name, renderer = str(case.document.data["name"]), runner.dispatcher.workers.renderer
    jobs = (
        BatchJob(
            name=name, case=varying.at(case, point), seed=seed, varied=point, renderer=renderer
        )
        for point, seed in zip(points, seeds, strict=True)
    )
    records = [done.record for done in runner.run(jobs, len(points), stage=None)]
    for record in records:
        if record.outcome == "machine_failed":
            raise MachineError(record.reason)
    return records


def _shrink(runner: Batch, case: Case, failure: Record) -> Record:
    assert failure.seed is not None
    seed, kind, least = failure.seed, kind_of_failure(failure, case.plan.expect), failure

    def first_failing(points: list[Point]) -> Point | None:
        nonlocal least
        for record in _run(runner, case, points, [seed] * len(points)):
            if kind_of_failure(record, case.plan.expect) == kind:
                least = record
                return record.varied
        return None

    keys = case.resolve(seed).model_dump(mode="json")
    shrunk(failure.varied, {key: looked_up(keys, key) for key in failure.varied}, first_failing)
    return least


def _as_file(case: Case, record: Record, file: Path) -> str:
    """It stands alone, so it still means the same once its bases have changed."""
    document = varying.at(case, record.varied).document
    keys = relative_to(document.data, file.parent)
    for key in ("seeds", "tags"):
        keys.pop(key, None)
    for key in OverRuns.model_fields:
        (keys.get("expect") or {}).pop(key, None)
    changes = ", ".join(f"{key} = {as_value(value)}" for key, value in record.varied.items())
    said = "; ".join(
        [record.reason.partition("\n")[0], *(one.finding for one in record.failed_checks)]
    )
    head = {
        "format": 1,
        "name": f"{keys['name']}"[:150] + f" {file.stem}",
        "description": f"With {changes or 'nothing changed'}: {said}"[:2000],
        "seed": record.seed,
    }
    return as_yaml(head | keys | head)
