"""Grid search for the plain PID baseline's gains: `python -m benchmarks.tune_pid`.

Each finished run is appended to a file, so a search that was stopped goes on where it left off.
Delete the file after changing the crane or the autopilot.
"""

import json
import math
import statistics
from collections import deque
from itertools import product

from benchmarks.common import OUT, random_start
from cranelab.control.controllers.plain_pid import PidTuning
from cranelab.core.containers import SIZES
from cranelab.core.units import TICK_S
from cranelab.results.scorer import corner_error_m
from cranelab.runtime import Simulation

RUNS_FILE = OUT / "tune_pid.jsonl"
KP_PER_S = (0.002, 0.007, 0.014, 0.028)
KD = (-0.75, -0.55, -0.4, -0.2, 0.3)
KI_PER_S2 = (0.0, 0.0001)
FIRST_SEEDS, FINAL_SEEDS = range(2), range(4)  # far below the benchmarks' own
FINALISTS = 3
LAST_S = 10.0  # longer than a swing


def simulate(gains: PidTuning, seed: int) -> float:
    """The error at touchdown in mm or, without one, the greatest over the run's last seconds."""
    params = f"{{kp_per_s: {gains.kp_per_s:f}, ki_per_s2: {gains.ki_per_s2:f}, kd: {gains.kd:f}}}"
    keys = ["perception.holes=ideal", f"controller={{kind: pid, params: {params}}}"]
    scenario = random_start(seed, keys)
    size = SIZES[scenario.yard.container]
    errors_m: deque[float] = deque(maxlen=round(LAST_S / TICK_S))
    with Simulation(scenario) as run:
        while not run.finished:
            if run.step().now_s >= scenario.timeout_s - LAST_S:
                errors_m.append(corner_error_m(size, run.truth.spreader, run.truth.target))
        result = run.result()
    if result.outcome in ("collision", "fault", "missed"):
        return math.inf
    touchdown_mm = result.metrics["corner_error_mm"]
    return 1000 * max(errors_m) if touchdown_mm is None else touchdown_mm


def score_mm(gains: PidTuning, seeds: range) -> float:
    """The geometric mean over the seeds. Counting landings would leave most of the grid tied."""
    RUNS_FILE.parent.mkdir(exist_ok=True)
    RUNS_FILE.touch()
    done = dict(json.loads(line) for line in RUNS_FILE.read_text().splitlines())
    errors_mm = []
    for seed in seeds:
        key = f"{gains} seed {seed}"
        if key not in done:
            done[key] = simulate(gains, seed)
            with RUNS_FILE.open("a") as file:
                print(json.dumps([key, done[key]]), file=file)
        errors_mm.append(done[key])
    mean_mm = statistics.geometric_mean(errors_mm)
    print(f"{gains}: {mean_mm:.0f} mm over {len(seeds)} starts", flush=True)
    return mean_mm


def main() -> None:
    grid = [PidTuning(kp_per_s=kp, ki_per_s2=0.0, kd=kd) for kp, kd in product(KP_PER_S, KD)]
    leaders = sorted(grid, key=lambda gains: score_mm(gains, FIRST_SEEDS))[:FINALISTS]
    finalists = [
        PidTuning(kp_per_s=gains.kp_per_s, ki_per_s2=ki, kd=gains.kd)
        for gains, ki in product(leaders, KI_PER_S2)
    ]
    print("best:", min(finalists, key=lambda gains: score_mm(gains, FINAL_SEEDS)))


if __name__ == "__main__":
    main()
