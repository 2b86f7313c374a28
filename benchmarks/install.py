"""From a fresh clone to a report, with nothing cached; and how soon `--help` answers.

It clones the last commit, and downloads from whichever index pip is set to use.
"""

import os
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from typer.main import get_command

from cranelab.cli.main import app

REPOSITORY = Path(__file__).parents[1]
DEMO_TARGET_S, HELP_TARGET_S = 300.0, 0.5
REPEATS = 5


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float  # on a loaded machine, the steadier of the two


def timed(folder: Path, *command: str | Path) -> Cost:
    unset = ("PYTHONDONTWRITEBYTECODE", "NUMBA_CACHE_DIR", "PIP_CACHE_DIR", "MAKEFLAGS")
    environment = {key: value for key, value in os.environ.items() if key not in unset}
    environment["XDG_CACHE_HOME"] = str(folder / ".cache")  # pip's downloads and Mesa's shaders
    started_s, used_s = time.perf_counter(), _cpu_s()
    subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)
    return Cost(time.perf_counter() - started_s, _cpu_s() - used_s)


def _cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def show(what: str, cost: Cost, target_s: float | None = None) -> None:
    verdict = ""
    if target_s:
        verdict = f"{'meets' if cost.wall_s <= target_s else 'MISSES'} {target_s:g} s"
    print(f"{what:<36}{cost.wall_s:8.2f} s wall{cost.cpu_s:8.2f} s CPU  {verdict}", flush=True)


def main() -> None:
    print(f"{len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch, "cranelab")
        steps = {
            "git clone": (Path(scratch), "git", "clone", "--quiet", REPOSITORY.as_uri(), clone),
            "make install": (clone, "make", "install"),
            "make demo, the first time": (clone, "make", "demo"),
        }
        costs = []
        for name, step in steps.items():
            costs.append(timed(*step))
            show(name, costs[-1])
        assert (clone / "runs" / "demo-seed1" / "report.html").stat().st_size
        show("fresh clone to a report", Cost(*map(sum, zip(*costs, strict=True))), DEMO_TARGET_S)
        show("make demo, again", timed(clone, "make", "demo"))

        def median_help(*path: str) -> Cost:
            runs = [timed(clone, ".venv/bin/cranelab", *path, "--help") for _ in range(REPEATS)]
            return Cost(*map(statistics.median, zip(*runs, strict=True)))

        show("--help", median_help(), HELP_TARGET_S)
        cost, name = max((median_help(name), name) for name in get_command(app).commands)
        show(f"the slowest command's: {name}", cost, HELP_TARGET_S)
    print(f"load {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
