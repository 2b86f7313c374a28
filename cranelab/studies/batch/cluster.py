"""Jobs on a Dask cluster. Each Dask worker keeps a `Pool`, so a crash there too costs one run."""

import copy
import logging
import multiprocessing
import os
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, get_worker

from cranelab.core.errors import InputError, MachineError
from cranelab.scenarios.case import Case
from cranelab.studies.batch.file_bundle import FileBundle, code_digest
from cranelab.studies.batch.job import BatchJob, JobResult
from cranelab.studies.batch.pool import Pool

MAX_BYTES = 1024**3
_CONNECT_TIMEOUT_S = 10
_IDLE_S = 60


@dataclass(frozen=True, slots=True)
class _Trunk:
    digest: str
    contents: dict[Path, tuple[bytes, bool]]  # with whether each is executable
    import_folders: tuple[Path, ...]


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
        self._trunks: dict[str, Any] = {}
        self._plugin = _Lodging(self._client.id, stall_timeout_s)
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
        if bundle.digest not in self._trunks:
            # A task, unlike scattered data, is made again if the worker that held it dies.
            self._trunks[bundle.digest] = self._client.submit(copy.copy, _packed(bundle))
        arguments = (_Parcel(job, Path.cwd(), code_digest()), self._trunks[bundle.digest])
        return self._executor.submit(_on_worker, self._plugin.name, *arguments)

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
                self._client.unregister_worker_plugin(self._plugin.name)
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


class _Parcel:
    """Dask looks inside dataclasses and dicts for tasks, and must leave a user's keys alone."""

    def __init__(self, job: BatchJob, cwd: Path, code_digest: str) -> None:
        self.job, self.cwd, self.code_digest = job, cwd, code_digest


class _Lodging(WorkerPlugin):  # type: ignore[misc]
    """What one batch has on a worker. It reaches those that join later too."""

    def __init__(self, client_id: str, stall_timeout_s: float) -> None:
        self.name, self._stall_timeout_s = f"cranelab-{client_id}", stall_timeout_s

    def setup(self, worker: Any) -> None:
        multiprocessing.current_process().daemon = False  # or it may start no processes
        self._threads, self._flying = worker.state.nthreads, 0
        self._pool: Pool | None = None
        self._folder = TemporaryDirectory(dir=worker.local_directory, ignore_cleanup_errors=True)
        self._lock, self._idle = threading.Lock(), threading.Timer(0, self._rest)

    def teardown(self, worker: Any) -> None:
        self._idle.cancel()
        if self._pool:
            self._pool.close()
        self._folder.cleanup()

    def run(self, job: BatchJob, place: tuple[Path, list[str]]) -> JobResult:
        with self._lock:
            self._flying += 1
            pool = self._pool = self._pool or Pool(self._threads, self._stall_timeout_s)
        try:
            return pool.outcome(job, pool.submit(job, place))
        finally:
            with self._lock:
                self._flying -= 1
                self._idle.cancel()
                self._idle = threading.Timer(_IDLE_S, self._rest)
                self._idle.daemon = True
                self._idle.start()

    def _rest(self) -> None:
        """A client that was killed never tears this down."""
        with self._lock:
            if self._pool and not self._flying:
                self._pool.close()
                self._pool = None

    def unpacked(self, trunk: _Trunk) -> Path:
        """A folder that stands for the root of the user's disk."""
        root = Path(self._folder.name, trunk.digest)
        with self._lock:
            for path, (content, executable) in () if root.exists() else trunk.contents.items():
                (there := _under(root, path)).parent.mkdir(parents=True, exist_ok=True)
                there.write_bytes(content)
                there.chmod(0o700 if executable else 0o600)
        return root


def _packed(bundle: FileBundle) -> _Trunk:
    if sum(path.stat().st_size for path in bundle.files) > MAX_BYTES:
        raise InputError(f"{bundle.files[0]}: over 1 GiB of files would travel with its case")
    contents = {path: (path.read_bytes(), os.access(path, os.X_OK)) for path in bundle.files}
    return _Trunk(bundle.digest, contents, bundle.import_folders)


def _on_worker(plugin_name: str, parcel: _Parcel, trunk: _Trunk) -> JobResult:
    job, lodging = parcel.job, get_worker().plugins[plugin_name]
    assert isinstance(job.case, Case)
    if parcel.code_digest != code_digest():
        return job.errored("machine_failed", "a Dask worker has another version of cranelab")
    root = lodging.unpacked(trunk)
    document, works_in = copy.deepcopy(job.case.document), _under(root, job.case.plan.command_in)
    document.data = _moved(document.data, root, {str(path) for path in trunk.contents})
    for folder in (works_in, cwd := _under(root, parcel.cwd)):
        folder.mkdir(parents=True, exist_ok=True)
    plan = job.case.plan.model_copy(update={"command_in": str(works_in)})
    job = replace(job, case=Case(document, plan))
    imports = [str(_under(root, folder)) for folder in trunk.import_folders]
    done: JobResult = lodging.run(job, (cwd, imports))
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
