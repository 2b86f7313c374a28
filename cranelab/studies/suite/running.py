"""What `cranelab suite` does."""

import itertools
import logging
import shutil
import time
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from cranelab.core.errors import InputError
from cranelab.results import folder as folders
from cranelab.results.result import versions
from cranelab.studies.batch.batch import Batch, Dispatcher, OnProgress, Workers, batch
from cranelab.studies.batch.job import POSTER, VIDEO, JobResult
from cranelab.studies.suite.collecting import Entry, Selection, collect
from cranelab.studies.suite.junit import junit_xml
from cranelab.studies.suite.markdown import summary_markdown
from cranelab.studies.suite.page import index_html
from cranelab.studies.suite.summary import Summary
from cranelab.studies.suite.verdict import CaseVerdict, FailedRun, judge_case

SUMMARY, INDEX, MARKDOWN, JUNIT = "suite.json", "index.html", "summary.md", "junit.xml"
DEFAULT_VIDEOS = 12
_FAILURES = "failures"
_VIDEOS_PER_CASE = 3

_log = logging.getLogger(__name__)


class SuiteRun(NamedTuple):
    summary: Summary
    folder: Path


def run_suite(
    paths: Sequence[str | Path],
    overrides: Sequence[str] = (),
    *,
    selection: Selection = Selection(),  # noqa: B008 (frozen)
    workers: Workers = Workers(),  # noqa: B008
    out: str | Path | None = None,
    junit: str | Path | None = None,
    videos: int = DEFAULT_VIDEOS,
    on_progress: OnProgress = lambda stage, done, total, note: None,
) -> SuiteRun:
    """Raises `InputError` before anything is run, or `MachineError`."""
    started, started_s = datetime.now(UTC), time.perf_counter()
    if junit is not None:
        _clear_old_junit(Path(junit), out)
    entries, skipped, unselected = collect(paths, overrides, selection)
    with batch(Dispatcher(workers), out, "suite", on_progress) as runs:
        for name in (SUMMARY, INDEX, MARKDOWN, JUNIT):  # an interrupted attempt's
            (runs.folder / name).unlink(missing_ok=True)
        jobs = (entry.job(seed, workers.renderer) for entry in entries for seed in entry.seeds)
        dones = runs.run(jobs, sum(len(entry.seeds) for entry in entries))
        verdicts = [
            judge_case(entry, itertools.islice(dones, len(entry.seeds)), workers.renderer)
            for entry in entries
        ]
        _report_failures(runs, entries, verdicts, videos)
        summary = Summary(
            passed=all(one.status == "passed" for one in verdicts),
            started=started,
            wall_s=round(time.perf_counter() - started_s, 3),
            overrides=tuple(overrides),
            shard=selection.shard,
            renderer=workers.renderer,
            versions=versions(),
            cases=verdicts,
            skipped=skipped,
            unselected=unselected,
        )
        _log.info("verdict: %s", summary.headline)
        xml = junit_xml(summary)
        written = {
            runs.folder / SUMMARY: summary.model_dump_json(indent=1) + "\n",
            runs.folder / INDEX: index_html(summary),
            runs.folder / MARKDOWN: summary_markdown(summary),
            runs.folder / JUNIT: xml,
            **({Path(junit): xml} if junit else {}),
        }
        for path, text in written.items():
            with folders.writing(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text, "utf-8")
    return SuiteRun(summary, runs.folder)


def _clear_old_junit(path: Path, out: str | Path | None) -> None:
    """If this suite never ends, CI must not read an earlier one's verdicts for it."""
    if path.is_dir():
        raise InputError(f"--junit {path}: that is a folder; name a file")
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(1024)
        if start and b"<testsuite" not in start:
            raise InputError(f"--junit {path}: that is another kind of file, and is left as it is")
        if not (out and path.resolve().is_relative_to(Path(out).resolve())):  # or that is refused
            path.unlink()


def _report_failures(
    runs: Batch, entries: list[Entry], verdicts: list[CaseVerdict], limit: int
) -> None:
    """Runs are repeatable, so only these few are run again, to be recorded and filmed."""
    shutil.rmtree(runs.folder / _FAILURES, ignore_errors=True)  # an interrupted attempt's
    turns: Counter[str] = Counter()
    chosen: list[tuple[int, Entry, FailedRun]] = []
    for entry, verdict in zip(entries, verdicts, strict=True):
        for failed_run in verdict.suspects:
            if not failed_run.is_error and turns[entry.id] < _VIDEOS_PER_CASE:
                chosen.append((turns[entry.id], entry, failed_run))
                turns[entry.id] += 1
    by_folder = {
        f"{_FAILURES}/{number}-{folders.file_name(entry.id)}"
        + ("" if failed_run.seed is None else f"-seed{failed_run.seed}"): (entry, failed_run)
        for number, (_, entry, failed_run) in enumerate(
            sorted(chosen, key=lambda it: it[0])[:limit], 1
        )
    }
    renderer = runs.dispatcher.workers.renderer
    jobs = (
        (name, entry.job(failed_run.seed, renderer, reported=True))
        for name, (entry, failed_run) in by_folder.items()
    )
    if by_folder:
        runs.on_progress("Videos", 0, len(by_folder), "")
    for count, (name, done) in enumerate(runs.dispatcher.completed(jobs), 1):
        _keep(done, by_folder[name][1], runs.folder, name)
        runs.on_progress("Videos", count, len(by_folder), "")


def _keep(done: JobResult, failed_run: FailedRun, out: Path, name: str) -> None:
    if done.record.is_error:
        failed_run.note = f"Its report could not be made: {done.record.reason}"
        return
    if (done.record.outcome, done.record.reason) != (failed_run.outcome, failed_run.reason):
        failed_run.note = (
            "Run again for its report, it ended otherwise, so the code under test is not"
            f" repeatable: {done.record.reason}"
        )
    with folders.writing(out / name):
        (out / name).mkdir(parents=True)
        for file, content in done.files.items():
            (out / name / Path(file).name).write_bytes(content)
    failed_run.folder, failed_run.has_video = name, {VIDEO, POSTER} <= done.files.keys()
