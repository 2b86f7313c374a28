"""The guard in the closed loop, on rendered zone cameras. Name some cases to run only those."""

import json
import math
import sys
from collections import Counter
from functools import partial
from typing import Any

import numpy as np

from benchmarks.common import FIRST_SEED, random_start, resumed
from cranelab.core.containers import SIZES
from cranelab.core.seeds import stream
from cranelab.core.signals import GuardState
from cranelab.results.guard_scorer import MOVING_MPS
from cranelab.runtime import Simulation
from cranelab.scenarios import Scenario

CONDITIONS = ("day", "night", "fog")
TRAFFIC = "traffic={trucks: 4, cones: 8, poles: 5, dust: 2}"
WALK_MPS = 1.6
_END_M = SIZES["40ft"].half_extent_m[1]
_DANGER_M = 6.0


def _weather(seed: int) -> str:
    condition = CONDITIONS[seed % len(CONDITIONS)]
    if condition == "fog":
        return f"weather.visibility_m={stream(seed, 'benchmark fog').uniform(60, 150):.0f}"
    return f"weather.light={condition}"


def intrusion(seed: int) -> Scenario:
    """A worker makes for the load's end, and reaches the danger zone in the middle of the move.

    One in three comes along a flank of the block, and round its corner.
    """
    rng = stream(seed, "benchmark intrusion")
    goal_m = np.array((rng.uniform(-1, 1), _END_M + 0.5))
    bearing_rad, side = rng.uniform(-1.5, 1.5), rng.choice((-1, 1))
    path_m = [goal_m + 13 * np.array((math.sin(bearing_rad), math.cos(bearing_rad))), goal_m]
    if rng.random() < 1 / 3:
        x_m = side * rng.uniform(7.8, 9.5)
        path_m = [np.array((x_m, rng.uniform(-3, 2))), np.array((x_m, _END_M + 1)), goal_m]
    walk_s = float(np.linalg.norm(np.diff(path_m, axis=0), axis=1).sum()) / WALK_MPS
    start_s = max(rng.uniform(4, 10) - (walk_s - _DANGER_M / WALK_MPS), 0)
    worker = {"path_m": np.round(path_m, 2).tolist(), "speed_mps": WALK_MPS, "start_s": start_s}
    return random_start(
        seed,
        [
            f"workers=[{json.dumps(worker)}]",
            f"timeout_s={start_s + walk_s + 0.5}",
            "traffic={cones: 8, poles: 5, dust: 2}",
            "perception.holes=ideal",  # the guard does not use them, and it halves the time
            _weather(seed),
        ],
    )


def clear(seed: int) -> Scenario:
    return random_start(seed, ["perception.people=hog", TRAFFIC, "timeout_s=60", _weather(seed)])


def cycle(seed: int) -> Scenario:
    """A worker walks through the danger zone, in a phase of the move that goes round by seed."""
    rng, phase = stream(seed, "benchmark cycle"), ("align", "lift", "travel", "travel")[seed % 4]
    ends_m = [[rng.uniform(-6, 0), 16], [rng.uniform(0, 2), _END_M + 3], [rng.uniform(4, 10), 18]]
    worker = {"path_m": ends_m, "speed_mps": WALK_MPS, "at_phase": phase}
    return random_start(
        seed,
        [
            *("task=cycle", "yard={rows: 7, bays: 1}", "destination={row: 2, bay: 0}"),
            f"workers=[{json.dumps(worker)}]",
            "timeout_s=240",
            "perception.holes=ideal",
            _weather(seed),
        ],
    )


def simulate(case: str, seed: int) -> dict[str, Any]:
    was_moving, moved_s = None, -math.inf
    with Simulation(CASES[case][1](seed), renderer="mesa") as simulation:
        while not simulation.finished:
            tick = simulation.step()
            moved_s = tick.now_s if simulation.truth.drives_mps > MOVING_MPS else moved_s
            if was_moving is None and tick.status.guard.state is GuardState.DANGER:
                was_moving = tick.now_s - moved_s < 0.1
        result = simulation.result()
    return {"seed": seed, "outcome": result.outcome, "was_moving": was_moving, **result.metrics}


CASES = {"intrusions": (60, intrusion), "clear": (30, clear), "cycles": (10, cycle)}


def main(cases: list[str]) -> None:
    for case in cases or CASES:
        seeds = range(FIRST_SEED, FIRST_SEED + CASES[case][0])
        runs = resumed(f"guard-{case}", partial(simulate, case), seeds)
        print(
            f"\n| {case} | Outcomes | Moving at the stop | Within 1 m while moving | Closest"
            " | Longest reaction | Missed | False stops | Blind stops |\n" + "|---" * 9 + "|"
        )
        for index, condition in enumerate(CONDITIONS):
            own = [run for run in runs if run["seed"] % len(CONDITIONS) == index]
            closest_m = [run["closest_moving_m"] for run in own]
            closest_m = [gap_m for gap_m in closest_m if gap_m is not None]
            cells = [
                condition,
                dict(Counter(run["outcome"] for run in own)),
                sum(bool(run["was_moving"]) for run in own),
                sum(gap_m <= 1 for gap_m in closest_m),
                f"{min(closest_m, default=math.nan):.1f} m",
                f"{max(run['reaction_s'] or 0 for run in own):.2f} s",
                *(
                    sum(run[name] for run in own)
                    for name in ("missed_intrusions", "false_stops", "blind_stops")
                ),
            ]
            print("| " + " | ".join(map(str, cells)) + " |", flush=True)
        stopped = sum(run["guard_stops"] > 0 for run in runs)
        print(f"{stopped} stopped, and {sum(bool(run['pick_time_s']) for run in runs)} were done")


if __name__ == "__main__":
    main(sys.argv[1:])
