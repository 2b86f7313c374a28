"""Suites, search, comparison and clusters. Name some to run only those."""

import json
import math
import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks import planted
from benchmarks.common import FIRST_SEED, cache_folder
from cranelab.studies.batch.batch import Workers
from cranelab.studies.comparison.reading import read_runs
from cranelab.studies.comparison.statistics import Strictness, compare_runs
from cranelab.studies.search.study import search
from cranelab.studies.suite.running import run_suite
from cranelab.studies.sweep.study import sweep

CASE = f"""
seed: {FIRST_SEED}
perception: {{holes: ideal}}
start:
  offset_m: [{{uniform: [-0.5, 0.5]}}, {{uniform: [-0.5, 0.5]}}]
  skew_deg: {{uniform: [-3, 3]}}
  sway_deg: [{{uniform: [-1.5, 1.5]}}, {{uniform: [-1.5, 1.5]}}]
weather: {{wind_mps: {{uniform: [0, 8]}}}}
expect: {{rates: {{landed: {{min: 95%}}}}}}
"""


def kept(name: str, measure: Callable[[Path], Any]) -> Any:
    """`measure` is given a folder for results. What it returns is kept."""
    path = cache_folder("suites") / f"{name}.json"
    if not path.exists():
        shutil.rmtree(out := path.with_suffix(""), ignore_errors=True)
        path.write_text(json.dumps(measure(out)))
    return json.loads(path.read_text())


def case_file() -> Path:
    (path := cache_folder("suites") / "case.yaml").write_text(CASE)
    return path


def timed_suite(name: str, *options: str) -> dict[str, float]:
    """The whole command, from its start to its exit."""

    def measure(out: Path) -> dict[str, float]:
        program = [sys.executable, "-c", "from cranelab.cli.main import main; main()"]
        command = [*program, "suite", str(case_file()), "--out", str(out), *options]
        started_s, peak_mb = time.perf_counter(), 0.0
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            try:
                family = [process, *process.children(recursive=True)]
                peak_mb = max(peak_mb, sum(one.memory_info().rss for one in family) / 1e6)
                process.wait(1)
            except (psutil.NoSuchProcess, psutil.TimeoutExpired):
                pass
        wall_s = time.perf_counter() - started_s
        [case] = json.loads((out / "suite.json").read_text())["cases"]
        return {"wall_s": wall_s, "runs_s": case["wall_s"], "peak_mb": peak_mb}

    return kept(name, measure)


def thousand(jobs: int) -> dict[str, float]:
    return timed_suite(f"thousand-{jobs}", "--seeds", "1000", "--jobs", str(jobs))


def scaling() -> None:
    for jobs in (1, 2):
        timing = thousand(jobs)
        outside = 1 - timing["runs_s"] / jobs / timing["wall_s"]
        print(f"1,000 runs, {jobs} jobs: {timing['wall_s']:.0f} s, {outside:.1%} outside the runs")
    print(f"two jobs are {thousand(1)['wall_s'] / thousand(2)['wall_s']:.2f}x as fast as one")
    files = [cache_folder("suites") / f"thousand-{jobs}" / "runs.jsonl" for jobs in (1, 2)]
    print(f"their runs.jsonl are the same: {files[0].read_bytes() == files[1].read_bytes()}")


def many() -> None:
    """Every run fails, which makes the largest index."""
    from playwright.sync_api import sync_playwright

    for count in (1000, 10_000):
        options = ("--seeds", str(count), "--set", "timeout_s=1", "--jobs", "2")
        timing = timed_suite(f"brief-{count}", *options)
        index = cache_folder("suites") / f"brief-{count}" / "index.html"
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            started_s = time.perf_counter()
            page.goto(index.as_uri())
            opened_s = time.perf_counter() - started_s
        print(
            f"{count} runs of 1 s: {timing['wall_s']:.0f} s, {timing['peak_mb']:.0f} MB in all"
            f" processes; the index has {index.stat().st_size / 1e3:.0f} kB and opens in"
            f" {opened_s:.2f} s"
        )


def searching() -> None:
    vary = [f"{key}=[{low}, {high}]" for key, (low, high, _) in planted.RANGES.items()]
    controller = f"controller={{kind: Planted, file: {json.dumps(planted.__file__)}}}"
    overrides = ["perception.holes=ideal", "timeout_s=30", "errors=none", controller]

    def share(out: Path) -> float:
        swept = sweep("pick", vary, [*overrides, f"seed={FIRST_SEED}"], sobol=1024, out=out)
        return 1 - swept.passed / 1024

    def runs_to_find(out: Path, seed: int) -> float:
        failures = search("pick", vary, [*overrides, f"seed={seed}"], first=True, out=out).failures
        return failures[0].found_at_run if failures else math.inf

    filled = kept("planted-share", share)
    counts = [
        kept(f"search-{n}", lambda out, n=n: runs_to_find(out, FIRST_SEED + n)) for n in range(21)
    ]
    print(f"the planted failure fills {filled:.2%}; the searches took {sorted(counts)} runs")
    by_chance = math.ceil(math.log(0.5) / math.log(1 - filled))
    print(f"median {statistics.median(counts)}, against {by_chance} for random sampling")


def comparing() -> None:
    """Unrelated runs of one build are paired, so that pairing removes none of the noise."""
    thousand(2)
    runs = list(read_runs(cache_folder("suites") / "thousand-2").values())
    rng = np.random.default_rng(FIRST_SEED)
    for label, scale in (("equal builds", 1.0), ("a 30% rise in error", 1.3)):
        alarms = 0
        for _ in range(1000):
            chosen = [runs[index] for index in rng.permutation(len(runs))[:240]]
            before = {("case", "", seed): run for seed, run in enumerate(chosen[:120])}
            after = {
                ("case", "", seed): {
                    name: value * scale if name == "corner_error_mm" else value
                    for name, value in run.items()
                }
                for seed, run in enumerate(chosen[120:])
            }
            alarms += compare_runs(before, after, Strictness()).worse
        print(f"{label}: {alarms} alarms in 1000 comparisons of 120 seeds")


def cluster() -> None:
    from distributed import Client, LocalCluster

    def on_cluster(out: Path) -> list[str]:
        options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
        with (
            tempfile.TemporaryDirectory() as scratch,
            LocalCluster(n_workers=2, local_directory=scratch, **options) as dask,
            Client(dask) as client,
        ):
            victim = next(iter(client.run(os.getpid).values()))

            def kill(stage: str, done: int, total: int, note: str) -> None:
                if (stage, done) == ("Runs", 100):
                    os.kill(victim, signal.SIGKILL)

            workers = Workers(scheduler=dask.scheduler_address)
            run_suite([case_file()], ["seeds=200"], workers=workers, out=out, on_progress=kill)
        return (out / "runs.jsonl").read_text().splitlines()

    thousand(2)
    local = (cache_folder("suites") / "thousand-2" / "runs.jsonl").read_text().splitlines()
    same = sum(map(str.__eq__, kept("cluster", on_cluster), local))
    print(f"with a worker killed at the 100th run, {same} of 200 records are the local ones")


if __name__ == "__main__":
    parts = {one.__name__: one for one in (scaling, many, searching, comparing, cluster)}
    for name in sys.argv[1:] or parts:
        parts[name]()
