"""Worker processes on one machine. A run that crashes or hangs takes only its own with it."""

import contextlib
import os
import sys
import tempfile
import threading
from concurrent.futures import BrokenExecutor, Future
from multiprocessing import parent_process
from multiprocessing.context import SpawnContext, SpawnProcess
from pathlib import Path
from typing import Protocol

from pebble import ProcessExpired, ProcessPool

from cranelab.core.compiling import a_worker_compiles, on_first_compile
from cranelab.core.errors import MachineError, process_ending
from cranelab.studies.batch.job import BatchJob, JobResult
from cranelab.studies.batch.watchdog import crash_report

_STATUS_OF_A_CLEAN_EXIT = 256
_COMPILING = "compiling"  # a file among the logs: a worker's own words would spoil the bars


class Executor(Protocol):
    @property
    def capacity(self) -> int:
        """How many jobs it runs at once."""

    def submit(self, job: BatchJob) -> Future[JobResult]: ...

    def outcome(self, job: BatchJob, future: Future[JobResult]) -> JobResult:
        """Waits for it. Raises `MachineError` only if no job can run any more."""

    def check(self) -> None:
        """Called while nothing ends. Raises `MachineError` if nothing ever will."""

    def close(self) -> None: ...


class _Worker(SpawnProcess):
    """Spawned, because an OpenGL context does not survive a fork."""

    @property
    def exitcode(self) -> int | None:
        # Pebble would wait for ever for the task of a process that a user's code ended with 0.
        return _STATUS_OF_A_CLEAN_EXIT if super().exitcode == 0 else super().exitcode


class _Context(SpawnContext):
    Process = _Worker


def cores() -> int:
    return len(os.sched_getaffinity(0))


def worker_pool(processes: int) -> ProcessPool:
    return ProcessPool(processes, initializer=_init_worker, context=_Context())


class Pool:
    """An `Executor`."""

    def __init__(self, processes: int, stall_timeout_s: float) -> None:
        self.capacity, self._stall_timeout_s = processes, stall_timeout_s
        self._logs = tempfile.TemporaryDirectory(prefix="cranelab-", ignore_cleanup_errors=True)
        self._pool = worker_pool(processes)

    def submit(
        self, job: BatchJob, place: tuple[Path, list[str]] | None = None
    ) -> Future[JobResult]:
        """`place` is a folder to work in, and more folders to import from."""
        return self._pool.schedule(
            _work, (job, Path(self._logs.name), self._stall_timeout_s, place)
        )

    def outcome(self, job: BatchJob, future: Future[JobResult]) -> JobResult:
        self.check()
        try:
            return future.result()
        except ProcessExpired as error:
            hung, calls = crash_report(Path(self._logs.name), error.pid or 0)
            where = f", in:\n{calls}" if calls else ""
            if hung:
                return job.errored("hung", f"it stood still for {self._stall_timeout_s:g} s{where}")
            return job.errored("crashed", f"its process {process_ending(error.exitcode)}{where}")
        except BrokenExecutor:
            cure = "a script must call this under `if __name__ == '__main__':`"
            raise MachineError(f"the worker processes could not start; {cure}") from None

    def check(self) -> None:
        """Only passes on that they compile: each process has a watchdog of its own."""
        if Path(self._logs.name, _COMPILING).exists():
            a_worker_compiles()

    def close(self) -> None:
        self._pool.stop()
        self._pool.join()
        self._logs.cleanup()


def _init_worker() -> None:
    import cv2
    from threadpoolctl import threadpool_limits

    def end_with_the_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_the_parent, daemon=True).start()
    cv2.setNumThreads(1)  # the other cores have workers of their own
    threadpool_limits(1)


def _work(
    job: BatchJob, logs: Path, stall_timeout_s: float, place: tuple[Path, list[str]] | None
) -> JobResult:
    from cranelab.studies.batch.worker import work

    folder, imports = place or (Path(), [])
    sys.path[:0] = imports
    try:
        with contextlib.chdir(folder), on_first_compile((logs / _COMPILING).touch):
            return work(job, logs, stall_timeout_s)
    finally:
        del sys.path[: len(imports)]
