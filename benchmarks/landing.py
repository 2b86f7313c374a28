"""Landing rate, accuracy and time from random starts. Name some cases to run only those."""

import sys
from collections import Counter
from functools import partial
from typing import Any

import numpy as np

from benchmarks.common import FIRST_SEED, RAIN, WIND_AND_FOG, random_start, resumed
from cranelab.core.seeds import stream
from cranelab.runtime import Simulation

IDEAL, LBP, PID = "perception.holes=ideal", "perception.holes=lbp", "controller=pid"
BLIND_PHASES = ("search", "align", "descend")
# A blind crane has long been at its safe height by then.
BLIND = "timeout_s=20"
GALE_AND_FOG = ("weather.wind_mps=12", "weather.visibility_m=15")
STACK = "{cargo_kg: 16250, cargo_offset_m: [0.05, 0.4], askew_mm: 30, askew_deg: 0.2, tilt_mm: 10}"

CASES: dict[str, tuple[int, tuple[str, ...]]] = {
    "ideal-calm": (300, (IDEAL,)),
    "ideal-wind-fog": (300, (IDEAL, *WIND_AND_FOG)),
    "pid-ideal-calm": (20, (IDEAL, PID)),
    "pid-ideal-wind-fog": (20, (IDEAL, PID, *WIND_AND_FOG)),
    "lbp-calm": (40, (LBP,)),
    "lbp-wind-fog": (40, (LBP, *WIND_AND_FOG)),
    "lbp-covered": (6, (LBP, BLIND, "faults=[{kind: camera_cover, at_phase: PHASE}]")),
    "lbp-frozen": (6, (LBP, BLIND, "faults=[{kind: camera_freeze, at_phase: PHASE}]")),
    "yolo-night": (20, ("weather.light=night",)),
    "yolo-10m-fog": (20, ("weather.visibility_m=10",)),
    "yolo-rain": (20, RAIN),
    "yolo-calm": (40, ()),
    "ideal-12-fog": (300, (IDEAL, *GALE_AND_FOG)),
    "yolo-12-fog": (20, GALE_AND_FOG),
    "ideal-16": (300, (IDEAL, "weather.wind_mps=16")),
    "ideal-long-rope": (300, (IDEAL, "weather.wind_mps=8", "crane.rope_length_m=35")),
    "ideal-late": (300, (IDEAL, "weather.wind_mps=8", "cameras.spreader.latency_ms=300")),
    "yolo-stack": (20, ("task=stack", f"yard={STACK}", "weather.wind_mps=8")),
    "ideal-beyond": (300, (IDEAL, "WEATHER")),
    "yolo-beyond": (10, ("WEATHER",)),
    "ideal-cycle": (
        20,
        (
            IDEAL,
            "task=cycle",
            "yard={rows: 17, bays: 1}",
            "destination={row: 7, bay: 0}",
            "timeout_s=240",
        ),
    ),
}


def simulate(case: str, seed: int) -> dict[str, Any]:
    phase = BLIND_PHASES[seed % len(BLIND_PHASES)]
    rng = stream(seed, "benchmark weather")
    visibility_m = np.exp(rng.uniform(np.log(2), np.log(15)))
    weather = f"weather={{wind_mps: {rng.uniform(16, 25)}, visibility_m: {visibility_m}}}"
    keys = [text.replace("PHASE", phase).replace("WEATHER", weather) for text in CASES[case][1]]
    scenario = random_start(seed, keys)
    with Simulation(scenario, renderer="mesa") as simulation:
        while not simulation.finished:
            simulation.step()
        result = simulation.result()
    return {"seed": seed, "outcome": result.outcome, "reason": result.reason, **result.metrics}


def main(cases: list[str]) -> None:
    print("| Case | Outcomes | Lifted | Error: median, p95, worst | Time: median, worst | Lowest |")
    print("|---|---|---|---|---|---|")
    for case in cases or CASES:
        runs = resumed(
            case, partial(simulate, case), range(FIRST_SEED, FIRST_SEED + CASES[case][0])
        )
        outcomes = Counter(run["outcome"] for run in runs).most_common()
        down = [run for run in runs if run["time_s"] is not None]
        errors = times = "none"
        if down:
            errors_mm = np.percentile([run["corner_error_mm"] for run in down], (50, 95, 100))
            times_s = np.percentile([run["time_s"] for run in down], (50, 100))
            errors = ", ".join(f"{value:.1f}" for value in errors_mm) + " mm"
            times = ", ".join(f"{value:.1f}" for value in times_s) + " s"
        print(
            f"| {case} | {', '.join(f'{count} {outcome}' for outcome, count in outcomes)}"
            f" | {sum(run['pick_time_s'] is not None for run in runs)} | {errors} | {times}"
            f" | {max(min(run['lowest_height_m'] for run in runs), 0):.2f} m |",
            flush=True,
        )
        for name in ("across_mm", "along_mm", "travel_time_s", "travel_sway_mm"):
            if values := [run[name] for run in runs if run[name] is not None]:
                print(f"  {name}: median {np.median(values):.1f}, worst {max(values):.1f}")


if __name__ == "__main__":
    main(sys.argv[1:])
