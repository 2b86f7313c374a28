"""This code against a git revision, in one run: `python -m benchmarks.revisions PART REVISION`.

`landing` pairs the two by seed, and `speed` times them in turn. Each runs in a process of its own,
through the documented API alone.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

from benchmarks.common import FIRST_SEED, random_start

ROOT = Path(__file__).parents[1]
IDEAL, WIND = "perception.holes=ideal", "weather.wind_mps=8"
LANDINGS = {
    "pick, calm": (IDEAL,),
    "pick, 8 m/s": (IDEAL, WIND),
    "stack, calm": (IDEAL, "task=stack"),
    "stack, 8 m/s": (IDEAL, "task=stack", WIND),
}
SPEEDS = {
    "`ideal`, calm": (30, (IDEAL,)),
    "`ideal`, 8 m/s": (30, (IDEAL, WIND)),
    "`ideal` stack": (15, (IDEAL, "task=stack")),
    "`yolo`, calm": (4, ()),
}
_SERVER = """
import json, sys
from cranelab.runtime import Simulation
from cranelab.scenarios import load_scenario

for line in sys.stdin:
    seed, overrides = json.loads(line)
    with Simulation(load_scenario("pick", overrides, seed=seed), renderer="mesa") as simulation:
        while not simulation.finished:
            simulation.step()
        result = simulation.result()
    figures = {"outcome": result.outcome, "factor": result.realtime_factor, **result.metrics}
    print("result", json.dumps(figures), flush=True)
"""


class Version:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process

    def run(self, seed: int, overrides: Sequence[str]) -> dict[str, Any]:
        start = f"start={random_start(seed).start.model_dump_json()}"
        print(json.dumps([seed, [start, *overrides]]), file=self._process.stdin, flush=True)
        assert self._process.stdout is not None
        line = next(line for line in self._process.stdout if line.startswith("result "))
        return json.loads(line.removeprefix("result "))


@contextmanager
def versions(revision: str) -> Iterator[list[Version]]:
    """The revision's, and this tree's."""
    with tempfile.TemporaryDirectory() as old, ExitStack() as held:
        archive = subprocess.check_output(["git", "archive", revision, "cranelab"], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=old, check=True)
        processes = (
            subprocess.Popen(
                [sys.executable, "-c", _SERVER],
                cwd=root,
                env=os.environ | {"PYTHONPATH": str(root), "OMP_NUM_THREADS": "1"},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
            for root in (old, ROOT)
        )
        yield [Version(held.enter_context(process)) for process in processes]


def landing(both: list[Version]) -> None:
    """Each p is one-sided, for this code being worse, over the pairs that differ."""
    seeds = range(FIRST_SEED + 10_000, FIRST_SEED + 10_200)
    print("| Case | Outcomes: then, now | Identical | p95 error, mm | Median time, s | Least p |")
    for case, overrides in LANDINGS.items():
        with ThreadPoolExecutor() as pool:
            then, now = pool.map(
                lambda one, keys=overrides: [one.run(s, keys) for s in seeds], both
            )
        pairs = list(zip(then, now, strict=True))
        landed = [(a["outcome"] == "landed", b["outcome"] == "landed") for a, b in pairs]
        lost, gained = landed.count((True, False)), landed.count((False, True))
        chances = [stats.binom.sf(lost - 1, lost + gained, 0.5)]
        cells = []
        for name, percent in (("corner_error_mm", 95), ("time_s", 50)):
            values = np.array([(a[name], b[name]) for a, b in pairs if a[name] and b[name]])
            if (rises := np.diff(values).ravel()).any():
                chances.append(stats.wilcoxon(rises, alternative="greater").pvalue)
            cells.append(", ".join(f"{it:.1f}" for it in np.percentile(values, percent, axis=0)))
        same = sum(a["corner_error_mm"] == b["corner_error_mm"] for a, b in pairs)
        outcomes = [dict(Counter(run["outcome"] for run in runs)) for runs in (then, now)]
        print(
            f"| {case} | {outcomes} | {same} | {' | '.join(cells)} | {min(chances):.2f} |",
            flush=True,
        )


def speed(both: list[Version]) -> None:
    print("| Case | Runs | Real-time factor: then, now | Ratio: median, quartiles |")
    for case, (count, overrides) in SPEEDS.items():
        for version in both:
            version.run(0, (*overrides, "timeout_s=15"))  # compile first
        seeds = range(FIRST_SEED + 20_000, FIRST_SEED + 20_000 + count)
        factors = np.array([[one.run(seed, overrides)["factor"] for one in both] for seed in seeds])
        then, now = np.median(factors, axis=0)
        ratio, low, high = np.percentile(factors[:, 1] / factors[:, 0], (50, 25, 75))
        print(
            f"| {case} | {count} | {then:.2f}, {now:.2f} | {ratio:.2f}, {low:.2f} to {high:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    part, revision = sys.argv[1:]
    with versions(revision) as both:
        {"landing": landing, "speed": speed}[part](both)
