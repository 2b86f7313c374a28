"""Simulated seconds for each second on the wall, one run at a time. Keep the machine quiet.

Name some cases to run only those.
"""

import sys
import time

import numpy as np

from benchmarks.common import FIRST_SEED, WIND_AND_FOG, random_start
from benchmarks.guard import TRAFFIC
from cranelab.runtime import Simulation

CASES = {
    "yolo-calm": (3, ()),
    "yolo-wind-fog": (3, WIND_AND_FOG),
    "lbp-calm": (3, ("perception.holes=lbp",)),
    "guarded": (3, ("perception.people=hog", TRAFFIC)),
    "ideal-calm": (20, ("perception.holes=ideal",)),
    "ideal-wind-fog": (20, ("perception.holes=ideal", *WIND_AND_FOG)),
}


def simulate(seed: int, overrides: tuple[str, ...]) -> tuple[float, float]:
    """The real-time factor of the loop, and the seconds that it took to set up."""
    started_s = time.perf_counter()
    with Simulation(random_start(seed, overrides), renderer="mesa") as simulation:
        setup_s = time.perf_counter() - started_s
        while not simulation.finished:
            simulation.step()
        return simulation.result().realtime_factor, setup_s


def main(cases: list[str]) -> None:
    print("| Case | Runs | Real-time factor: median, slowest | Set-up |")
    print("|---|---|---|---|")
    for case in cases or CASES:
        count, overrides = CASES[case]
        simulate(0, (*overrides, "timeout_s=3"))  # compile first
        factors, setups_s = np.transpose(
            [simulate(FIRST_SEED + run, overrides) for run in range(count)]
        )
        print(
            f"| {case} | {count} | {np.median(factors):.2f}×, {factors.min():.2f}×"
            f" | {np.median(setups_s):.2f} s |",
            flush=True,
        )


if __name__ == "__main__":
    main(sys.argv[1:])
