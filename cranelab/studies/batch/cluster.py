"""Jobs on a Dask cluster. Each Dask worker keeps a `Pool`, so a crash there too costs one run."""

import copy
import logging
import multiprocessing
import os
import tarfile
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from distributed import Client, KilledWorker, UploadFile, WorkerPlugin, get_worker

from cranelab.core.errors import InputError, MachineError
from cranelab.scenarios.case import Case
from cranelab.studies.batch.file_bundle import FileBundle, code_digest
from cranelab.studies.batch.job import BatchJob, JobResult
from cranelab.studies.batch.pool import Pool

_CONNECT_TIMEOUT_S = 10
_IDLE_S = 60


class Cluster:
    """An `Executor`. Raises `MachineError` if there is no scheduler, or it has no workers."""

    def __init__(
        self, address: str, stall_timeout_s: float, bundle_of: Callable[[Case], FileBundle]
    ) -> None:
        for name in ("distributed", "asyncio", "tornado"):  # we say what went wrong ourselves
            logging.getLogger(name).setLevel(logging.CRITICAL)
        try:
            self._client = Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
        except ValueError as error:
            raise InputError(f"--scheduler {address}: {error}") from None
        except OSError:
            raise MachineError(f"no Dask scheduler answers at {address}") from None
        self._address, self._stall_timeout_s, self._bundle_of = address, stall_timeout_s, bundle_of
        self._executor = self._client.get_executor(pure=False)
        self._uploaded: list[str] = []
        self._plugin = _PoolPlugin(self._client.id, stall_timeout_s)
        with ExitStack() as unless_ready:
            unless_ready.callback(self._client.close)
            self.capacity = self._threads()
            try:
                self._client.register_plugin(self._plugin)
            except (ImportError, OSError, RuntimeError) as error:
                cure = "its scheduler and workers each need this cranelab"
                raise MachineError(f"{address}: {error}; {cure}") from None
            unless_ready.pop_all()

    def submit(self, job: BatchJob) -> Future[JobResult]:
        assert isinstance(job.case, Case)
        bundle = self._bundle_of(job.case)
        archive = f"{self._plugin.name}-{bundle.digest}.tar"
        if archive not in self._uploaded:
            self._upload(bundle, archive)
        request = _Request(job, bundle, archive)
        return self._executor.submit(_on_worker, self._plugin.name, request)

    def _upload(self, bundle: FileBundle, archive: str) -> None:
        """Dask writes it to each worker's own folder, on those that join later too."""
        with TemporaryDirectory() as folder:
            bundle.pack(path := Path(folder, archive))
            upload = UploadFile(str(path), load=False)  # loaded, namesakes would mix
        self._uploaded.append(archive)  # the scheduler keeps it, even if a worker does not answer
        for tries_left in (2, 1, 0):
            try:
                self._client.register_plugin(upload, name=archive)
                return
            except (
                CancelledError,
                OSError,
            ) as error:  # a worker that is lost is left out next time
                if not tries_left or self._client.status != "running":
                    failure = f"{self._address}: the upload of files failed: {error}"
                    raise MachineError(failure) from None

    def outcome(self, job: BatchJob, future: Future[JobResult]) -> JobResult:
        try:
            return future.result()
        except KilledWorker:
            return job.errored("machine_failed", "every Dask worker that was given it died")
        except (CancelledError, OSError):
            raise MachineError(f"the Dask scheduler at {self._address} was lost") from None

    def check(self) -> None:
        self.capacity = self._threads()

    def close(self) -> None:
        try:
            self._executor.shutdown(wait=False)
            if self._client.status == "running":
                for name in (*self._uploaded, self._plugin.name):
                    self._client.unregister_worker_plugin(name)
        finally:
            self._client.close()

    def _threads(self) -> int:
        try:
            self._client.wait_for_workers(1, timeout=self._stall_timeout_s)
            return max(sum(self._client.nthreads().values()), 1)
        except TimeoutError:
            cause = f"has had no worker for {self._stall_timeout_s:g} s"
        except (OSError, AttributeError):
            cause = "was lost"
        raise MachineError(f"the Dask scheduler at {self._address} {cause}")


class _Request:
    """No dataclass: Dask looks inside those for tasks, and must leave a user's keys alone."""

    def __init__(self, job: BatchJob, bundle: FileBundle, archive: str) -> None:
        self.job, self.bundle, self.archive = job, bundle, archive
        self.cwd, self.code_digest = Path.cwd(), code_digest()


class _PoolPlugin(WorkerPlugin):  # type: ignore[misc]
    """One batch's process pool and unpacked files on a worker."""

    def __init__(self, client_id: str, stall_timeout_s: float) -> None:
        self.name, self._stall_timeout_s = f"cranelab-{client_id}", stall_timeout_s

    def setup(self, worker: Any) -> None:
        multiprocessing.current_process().daemon = False  # or it may start no processes
        self._threads, self._running = worker.state.nthreads, 0
        self._pool: Pool | None = None
        self._uploads = Path(worker.local_directory)
        self._folder = TemporaryDirectory(dir=self._uploads, ignore_cleanup_errors=True)
        self._lock, self._idle = threading.Lock(), threading.Timer(0, self._close_if_idle)

    def teardown(self, worker: Any) -> None:
        self._idle.cancel()
        if self._pool:
            self._pool.close()
        self._folder.cleanup()
        for archive in self._uploads.glob(f"{self.name}-*.tar"):
            archive.unlink()

    def run(self, job: BatchJob, place: tuple[Path, list[str]]) -> JobResult:
        with self._lock:
            self._running += 1
            pool = self._pool = self._pool or Pool(self._threads, self._stall_timeout_s)
        try:
            return pool.outcome(job, pool.submit(job, place))
        finally:
            with self._lock:
                self._running -= 1
                self._idle.cancel()
                self._idle = threading.Timer(_IDLE_S, self._close_if_idle)
                self._idle.daemon = True
                self._idle.start()

    def _close_if_idle(self) -> None:
        """A client that was killed never tears this down."""
        with self._lock:
            if self._pool and not self._running:
                self._pool.close()
                self._pool = None

    def unpacked(self, archive: str) -> Path:
        """A folder that stands for the root of the user's disk. Each bundle has its own."""
        root = Path(self._folder.name, archive)
        with self._lock:
            if not root.exists():
                with tarfile.open(self._uploads / archive) as files:
                    files.extraction_filter = getattr(tarfile, "data_filter", None)  # from 3.11.4
                    files.extractall(root)
        return root


def _on_worker(plugin_name: str, request: _Request) -> JobResult:
    job, bundle, plugin = request.job, request.bundle, get_worker().plugins[plugin_name]
    assert isinstance(job.case, Case)
    if request.code_digest != code_digest():
        return job.errored("machine_failed", "a Dask worker has another version of cranelab")
    root = plugin.unpacked(request.archive)
    document, works_in = copy.deepcopy(job.case.document), _under(root, job.case.plan.command_in)
    document.data = _moved(document.data, root, set(map(str, bundle.files)))
    for folder in (works_in, cwd := _under(root, request.cwd)):
        folder.mkdir(parents=True, exist_ok=True)
    plan = job.case.plan.model_copy(update={"command_in": str(works_in)})
    job = replace(job, case=Case(document, plan))
    imports = [str(_under(root, folder)) for folder in bundle.import_folders]
    done: JobResult = plugin.run(job, (cwd, imports))
    done.record.reason = done.record.reason.replace(str(root), "")
    texts = {name for name in done.files if name.endswith((".html", ".json"))}
    done.files.update({name: done.files[name].replace(bytes(root), b"") for name in texts})
    return done


def _under(root: Path, path: Path | str) -> Path:
    return root / os.path.abspath(path).lstrip("/")


def _moved(value: Any, root: Path, paths: set[str]) -> Any:
    if isinstance(value, dict):
        return {key: _moved(part, root, paths) for key, part in value.items()}
    if isinstance(value, list):
        return [_moved(part, root, paths) for part in value]
    return str(_under(root, value)) if isinstance(value, str) and value in paths else value
