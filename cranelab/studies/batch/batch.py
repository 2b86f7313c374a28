"""Runs jobs in any order, and gives their records back in the order asked."""

import hashlib
import json
import logging
import shlex
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cranelab.core.errors import InputError
from cranelab.core.plugins import extra
from cranelab.results import folder as folders
from cranelab.results.run_log import run_log, write_into
from cranelab.scenarios.case import Case
from cranelab.sim.scene import RendererChoice
from cranelab.studies.batch.file_bundle import FileBundle, code_digest, installed_packages, named_by
from cranelab.studies.batch.job import BatchJob, JobResult
from cranelab.studies.batch.journal import RUNS, Journal
from cranelab.studies.batch.pool import Executor, Pool, cores

OnProgress = Callable[[str, int, int, str], None]  # the stage, done, of how many, and a note

_QUEUED_PER_WORKER = 3
_BETWEEN_CHECKS_S = 5.0

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True, kw_only=True)
class Workers:
    """Where and how a batch's runs take place."""

    jobs: int | None = None  # by default, one a core
    scheduler: str | None = None
    stall_timeout_s: float = 120.0  # for a run that stands still
    renderer: RendererChoice = "mesa"


class Dispatcher:
    """Starts its executors when they first have work. Close it."""

    def __init__(self, workers: Workers) -> None:
        if workers.jobs is not None and not 1 <= workers.jobs <= 1024:
            raise InputError(f"--jobs {workers.jobs}: give a number from 1 to 1024")
        if not 1 <= workers.stall_timeout_s <= 86_400:
            raise InputError(f"--patience {workers.stall_timeout_s:g}: give 1 to 86400 seconds")
        if workers.scheduler is not None and not workers.scheduler.strip():
            raise InputError("--scheduler: the address is empty")
        self.workers = workers
        self._held = ExitStack()
        self._bundle = cache(FileBundle.of)
        self._executor = cache(self._started)

    def close(self) -> None:
        self._held.close()

    def bundle_of(self, case: Case) -> FileBundle:
        """Raises `InputError` if a file is missing."""
        return self._bundle(*named_by(case))

    def completed(self, jobs: Iterable[tuple[str, BatchJob]]) -> Iterator[tuple[str, JobResult]]:
        """As each ends. Only a few are handed out ahead, so memory does not grow with them."""
        running: dict[Future[JobResult], tuple[str, BatchJob, Executor]] = {}

        def some_ended() -> Iterator[tuple[str, JobResult]]:
            while not (ended := wait(running, _BETWEEN_CHECKS_S, FIRST_COMPLETED).done):
                for executor in {executor for _, _, executor in running.values()}:
                    executor.check()
            for future in ended:
                key, job, executor = running.pop(future)
                _log_run(done := executor.outcome(job, future))
                yield key, done

        for key, job in jobs:
            # Images and recordings are too large to send for one use.
            executor = self._executor(bool(self.workers.scheduler) and isinstance(job.case, Case))
            while len(running) >= _QUEUED_PER_WORKER * executor.capacity:
                yield from some_ended()
            running[executor.submit(job)] = key, job, executor
        while running:
            yield from some_ended()

    def _started(self, on_cluster: bool) -> Executor:
        workers = self.workers
        executor: Executor
        if on_cluster and workers.scheduler:
            with extra("cluster", "--scheduler"):
                from cranelab.studies.batch.cluster import Cluster
            executor = Cluster(workers.scheduler, workers.stall_timeout_s, self.bundle_of)
        else:
            executor = Pool(workers.jobs or cores(), workers.stall_timeout_s)
        self._held.callback(executor.close)
        return executor


def _log_run(done: JobResult) -> None:
    record = done.record
    level = logging.ERROR if record.is_error else logging.INFO if record.passed else logging.WARNING
    run = f"{record.case}, seed {record.seed}" + (f", {record.varied}" if record.varied else "")
    verdict = "passed" if record.passed else "failed"
    _log.log(level, "%s: %s, %s: %s", run, verdict, record.outcome, record.reason)


class Batch:
    def __init__(self, dispatcher: Dispatcher, journal: Journal, on_progress: OnProgress) -> None:
        self.dispatcher, self._journal, self.on_progress = dispatcher, journal, on_progress
        self.folder = journal.folder
        self._attempt = uuid.uuid4().hex
        with folders.writing(self.folder / RUNS):
            self._runs = (self.folder / RUNS).open("w", encoding="utf-8")

    def run(
        self, jobs: Iterable[BatchJob], total: int, stage: str | None = "Runs"
    ) -> Iterator[JobResult]:
        """An interrupted batch's runs are kept where nothing changed. All go in `runs.jsonl`."""
        keys: list[str] = []
        ended = failed = 0

        def count(done: JobResult) -> None:
            nonlocal ended, failed
            ended, failed = ended + 1, failed + (not done.record.passed)
            if stage:
                self.on_progress(stage, ended, total, f"({failed} did not pass)" if failed else "")

        def missing() -> Iterator[tuple[str, BatchJob]]:
            for job in jobs:
                keys.append(key := self._key(job))
                if key in self._journal:
                    count(self._journal[key])
                else:
                    yield key, job

        if stage:
            self.on_progress(stage, 0, total, "")
        for key, done in self.dispatcher.completed(missing()):
            self._journal.add(key, done)
            count(done)
        for key in keys:
            done = self._journal[key]
            with folders.writing(self.folder / RUNS):
                self._runs.write(json.dumps(done.record.model_dump(mode="json")) + "\n")
            yield done

    def close(self) -> None:
        with folders.writing(self.folder / RUNS):
            self._runs.close()

    def _key(self, job: BatchJob) -> str:
        """It changes with anything that could change the run."""
        case = job.case
        # A user's code may read any module, file, variable or service, and so may a data set's
        # reader. What such a run found holds only for this attempt.
        inputs: object = self._attempt
        if isinstance(case, Case) and not case.runs_own_code:
            files = self.dispatcher.bundle_of(case).digest
            inputs = (case.document.data, files, code_digest(), installed_packages())
        parts = (job.name, job.seed, job.varied, job.renderer, inputs)
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]


@contextmanager
def batch(
    dispatcher: Dispatcher, out: str | Path | None, name: str, on_progress: OnProgress
) -> Iterator[Batch]:
    """Its folder can be resumed until the block has ended well. It closes the `dispatcher`."""
    with run_log(), _resumable(Journal(None if out is None else Path(out), name)) as journal:
        write_into(journal.folder)  # a resumed folder was not made here
        _log.info("%s, on %s", name, dispatcher.workers)
        with closing(dispatcher), closing(Batch(dispatcher, journal, on_progress)) as opened:
            yield opened


@contextmanager
def _resumable(journal: Journal) -> Iterator[Journal]:
    finished = False
    try:
        yield journal
        finished = True
    except KeyboardInterrupt:
        again = f"the same command with --out {shlex.quote(str(journal.folder))}"
        kept = "the runs that ended are kept, but for those of your own code"
        raise KeyboardInterrupt(f"{kept}; to go on, run {again}") from None
    finally:
        journal.close(finished=finished)
