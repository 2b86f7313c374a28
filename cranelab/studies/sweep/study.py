"""What `cranelab sweep` does."""

import csv
import itertools
import logging
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from scipy.stats import qmc

from cranelab.core.errors import InputError
from cranelab.core.text import Cell, csv_cell
from cranelab.results import folder as folders
from cranelab.scenarios.case import Case
from cranelab.scenarios.document import as_value
from cranelab.scenarios.draws import Distribution
from cranelab.scenarios.expect import Expect
from cranelab.scenarios.plan import MAX_RUNS
from cranelab.studies.batch import varying
from cranelab.studies.batch.batch import Dispatcher, OnProgress, Workers, batch
from cranelab.studies.batch.job import BatchJob, Record
from cranelab.studies.sweep.envelope import Envelope
from cranelab.studies.sweep.page import envelope_svg, sweep_html

TABLE, PAGE, PICTURE = "runs.csv", "index.html", "envelope.svg"

_log = logging.getLogger(__name__)


class Sweep(NamedTuple):
    passed: int
    outcomes: Counter[str]
    errors: list[Record]  # the first few runs that had no verdict
    folder: Path


def sweep(
    scenario: str | Path,
    vary: Sequence[str],
    overrides: Sequence[str] = (),
    *,
    sobol: int | None = None,
    workers: Workers = Workers(),  # noqa: B008 (frozen)
    out: str | Path | None = None,
    on_progress: OnProgress = lambda stage, done, total, note: None,
) -> Sweep:
    """Every combination, or `sobol` points within the ranges. Raises `InputError`."""
    case = Case.load(scenario, overrides)
    spans = varying.grid(vary) if sobol is None else varying.ranges(case, vary)
    points = math.prod(len(span.values) for span in spans.values()) if sobol is None else sobol
    if not 1 <= (total := points * len(case.seeds)) <= MAX_RUNS:
        raise InputError(f"that is {total} runs; a sweep may have from 1 to {MAX_RUNS}")
    varying.check(case, spans)
    name, dispatcher = str(case.document.data["name"]), Dispatcher(workers)
    envelope = Envelope(spans, sobol)
    errors: list[Record] = []
    metrics = Expect.metric_names()
    with batch(dispatcher, out, f"sweep-{folders.file_name(name)}", on_progress) as runs:
        jobs = _jobs(name, case, spans, sobol, workers)
        path = runs.folder / TABLE
        with folders.writing(path), path.open("w", encoding="utf-8", newline="") as file:
            table = csv.writer(file)
            table.writerow(map(csv_cell, [*spans, "seed", "outcome", "passed", *metrics, "reason"]))
            for done in runs.run(jobs, total):
                record = done.record
                envelope.add(record)
                if record.is_error and len(errors) < 5:
                    errors.append(record)
                table.writerow(map(csv_cell, _row(record, metrics)))
        _log.info("verdict: %d of %d runs passed", envelope.passed, total)
        picture = envelope_svg(envelope, ideal=case.is_ideal)
        html = sweep_html(name, case, overrides, envelope, picture, errors)
        for path, text in ((runs.folder / PICTURE, picture), (runs.folder / PAGE, html)):
            with folders.writing(path):
                path.write_text(text, "utf-8")
    return Sweep(envelope.passed, envelope.outcomes, errors, runs.folder)


def _jobs(
    name: str, case: Case, spans: Mapping[str, Distribution], sobol: int | None, workers: Workers
) -> Iterator[BatchJob]:
    seeds = case.seeds
    for index, values in enumerate(_points(spans, sobol, seeds[0])):
        point = dict(zip(spans, values, strict=True))
        changed = varying.at(case, point)
        # A grid's points share their seeds, and so their gusts. A sample's each have their own.
        shift = index * (max(seeds) - min(seeds) + 1) if sobol else 0
        for seed in seeds:
            yield BatchJob(
                name=name, case=changed, seed=seed + shift, varied=point, renderer=workers.renderer
            )


def _points(
    spans: Mapping[str, Distribution], sobol: int | None, seed: int
) -> Iterator[Sequence[Any]]:
    if sobol is None:
        yield from itertools.product(*(span.values for span in spans.values()))
        return
    sample = qmc.Sobol(len(spans), seed=seed).random_base2(math.ceil(math.log2(sobol)))
    for shares in sample[:sobol]:
        yield [span.at(float(share)) for span, share in zip(spans.values(), shares, strict=True)]


def _row(record: Record, metrics: Sequence[str]) -> list[Cell]:
    varied = (
        value if type(value) in (int, float, str) else as_value(value)
        for value in record.varied.values()
    )
    verdict = (record.seed, record.outcome, str(record.passed).lower())
    return [*varied, *verdict, *map(record.metrics.get, metrics), record.reason]
