"""Against a real scheduler and workers, on loopback."""

import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import psutil
import pytest

from cranelab.core.errors import MachineError
from cranelab.hil.servers.rtsp import free_port
from cranelab.studies.batch import cluster
from cranelab.studies.batch.batch import Workers
from cranelab.studies.batch.file_bundle import FileBundle
from cranelab.studies.suite.running import run_suite
from tests.studies.batch.users import controller, project

LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def dask_cluster(folder, count):
    """Its address, and its workers' processes."""
    folder.mkdir()
    with ExitStack() as held:

        def start(*words):
            command = [sys.executable, "-m", "dask", *words, *LOCAL]
            process = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
            held.callback(process.wait)
            held.callback(process.terminate)
            return process

        start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        options = (
            "--scheduler-file",
            "scheduler.json",
            "--nthreads",
            "1",
            "--local-directory",
            ".",
        )
        workers = [start("worker", *options, *["--no-nanny"] * (n == 0)) for n in range(count)]
        scheduler_file = str(folder / "scheduler.json")  # the client waits for it
        with cluster.Client(scheduler_file=scheduler_file, set_as_default=False) as client:
            address = client.scheduler.address
            client.wait_for_workers(count, timeout=120)
        yield address, workers


def test_a_cluster_that_loses_a_worker_and_has_none_of_the_files_gives_the_local_results(
    tmp_path, monkeypatch
):
    suite = project(
        tmp_path / "mine",
        a=f"seeds: 12\nfiles: [gain.txt]\n{controller('tell', ', gains_file: suite/gain.txt')}",
        b=controller("exit"),
        c="seeds: 6\nweather: {wind_file: wind.csv}",
    )
    (suite / "gain.txt").write_text("0.75")
    (suite / "wind.csv").write_text("time_s,wind_mps\n0,3\n5,9\n")
    (other := suite / "other").mkdir()  # its modules have the same names
    shutil.copy(suite / "controllers.py", other)
    (other / "memory.py").write_text("calls = [0] * 40\n")
    (other / "d.yaml").write_text(f"extends: ../_base.yaml\nseeds: 2\n{controller('tell')}")
    monkeypatch.chdir(suite.parent)
    here = run_suite(["suite"], workers=Workers(jobs=1), out=tmp_path / "here", videos=0).folder
    for told in ("Error: 1 0.75 ", "Error: 41 1.0 "):
        assert told in (here / "runs.jsonl").read_text()
    pack = FileBundle.pack

    def pack_and_hide(bundle, archive):
        pack(bundle, archive)
        for path in bundle.files:
            if path.name in ("gain.txt", "wind.csv") or path.parent.name == "other":
                path.unlink()

    monkeypatch.setattr(FileBundle, "pack", pack_and_hide)
    with dask_cluster(tmp_path / "cluster", 2) as (address, workers):
        orphans = []

        def kill_one(stage, done, total, note):
            if done == 4:
                orphans.extend(psutil.Process(workers[0].pid).children(recursive=True))
                workers[0].kill()

        options = {"workers": Workers(scheduler=address), "videos": 0, "on_progress": kill_one}
        there = run_suite(["suite"], out=tmp_path / "there", **options).folder
        assert workers[0].poll() == -9
        left = {path.parent for path in (tmp_path / "cluster").glob("**/worker-*/*.tar")}
        assert len(left) == 1  # only on the worker that was killed
    assert (there / "runs.jsonl").read_text() == (here / "runs.jsonl").read_text()
    assert all(one.status() == psutil.STATUS_ZOMBIE for one in psutil.wait_procs(orphans, 10)[1])


def test_a_scheduler_that_is_not_there_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_TIMEOUT_S", 0.5)
    address = f"tcp://127.0.0.1:{free_port('127.0.0.1')}"
    with pytest.raises(MachineError, match=address):
        run_suite([project(tmp_path, a="")], workers=Workers(scheduler=address), out=tmp_path / "o")
