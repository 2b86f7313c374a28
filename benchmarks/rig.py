"""The adapter through the emulator, in real time. Name some cases to run only those.

It needs mediamtx and a quiet machine. The commander is always `cranelab run`, in its own process.
"""

import asyncio
import contextlib
import json
import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.common import FIRST_SEED, random_start, resumed
from cranelab.core.seeds import stream
from cranelab.hil.servers.rtsp import free_port
from cranelab.results.recording import Recording
from cranelab.runtime.emulator.emulator import Emulator
from cranelab.runtime.emulator.equipment import USUAL, Equipment
from cranelab.runtime.emulator.streams import rig_keys
from cranelab.runtime.live.clock import favour_this_process
from cranelab.runtime.replay import replay
from cranelab.scenarios.document import as_yaml
from cranelab.scenarios.rig import Rig
from tests.runtime.rigs import BREAKABLE, IDEAL, Cable, Program, Served, blocking, commander

PROTOCOLS = ("modbus", "opcua")
HOST = "127.0.0.1"
SOAK_S = 600
CYCLE = (
    "task=cycle",
    "yard={rows: 7, bays: 1}",
    "destination={row: 2, bay: 0}",
    "timeout_s=240",
    "expect={}",
)
Fault = Callable[[Emulator, Cable, Program], None]
OURS_TO_STOP: dict[str, Fault] = {
    "Replies lost": lambda _, cable, run: setattr(cable, "replies", False),
    "Stale telemetry": lambda crane, *_: crane.drill("freeze"),
    "A jammed axis": lambda crane, *_: crane.drill(f"stall {_fastest(crane)[1]}"),
    "NaN": lambda crane, *_: crane.drill("nan"),
    "An exception in perception": lambda _, cable, run: run.process.send_signal(signal.SIGUSR1),
    "Ctrl-C": lambda _, cable, run: os.killpg(run.process.pid, signal.SIGINT),
    "SIGTERM": lambda _, cable, run: run.process.terminate(),
    "Emergency stop": lambda crane, *_: crane.drill("estop"),
    "Drive fault": lambda crane, *_: crane.drill("trip gantry"),
    "Enable released": lambda crane, *_: crane.drill("release"),
    "`kill -9` of the main process": lambda _, cable, run: run.process.kill(),
}
THE_DRIVES_TO_STOP: dict[str, Fault] = {
    "Link cut": lambda _, cable, run: vars(cable).update(requests=False, replies=False),
    "`kill -9` of every process": lambda _, cable, run: os.killpg(run.process.pid, signal.SIGKILL),
}


STALLS: dict[str, Fault] = {
    "A blocked controller": lambda _, cable, run: (run.out.parent / "trigger").touch(),
    "The same, in native code": lambda _, cable, run: (run.out.parent / "trigger").touch(),
    "Blocked perception": lambda _, cable, run: run.process.send_signal(signal.SIGUSR2),
    "SIGSTOP of the main process": lambda _, cable, run: run.process.send_signal(signal.SIGSTOP),
    "SIGSTOP of the control process": lambda _, cable, run: run.control_process.suspend(),
    "SIGSTOP of both": lambda _, cable, run: os.killpg(run.process.pid, signal.SIGSTOP),
}


def _start(seed: int) -> list[str]:
    return ["--seed", str(seed), "--set", f"start={random_start(seed).start.model_dump_json()}"]


def move(seed: int, *task: str) -> dict[str, Any]:
    with (
        tempfile.TemporaryDirectory() as folder,
        Served(
            folder, *_start(seed), *task, "--protocol", PROTOCOLS[seed % 2], "--renderer", "mesa"
        ) as served,
        commander(folder, served.rig, *task, "--arm", "--no-report") as run,
    ):
        if run.process.wait(600) == 0:
            served.finish()  # once the load has settled
        truth, own, searches = served.end(), run.result, (False,) if task else (False, True)
        return {
            "landed": truth["passed"] and own["passed"],
            "reason": own["reason"],
            "error_mm": truth["metrics"]["corner_error_mm"],
            "estimate_mm": own["metrics"]["corner_error_mm"],
            "time_s": truth["metrics"]["time_s"],
            "lateness": own["rig"]["lateness"],
            "identical": [not replay(run.out, perception=again)[1] for again in searches],
        }


@contextlib.contextmanager
def _emulated(folder: str, seed: int, equipment: Equipment) -> Iterator[tuple[Emulator, Path]]:
    """On a thread, so that its registers can be watched."""
    scenario = random_start(seed, IDEAL[1:])
    keys = rig_keys(scenario, PROTOCOLS[seed % 2], HOST, free_port(HOST), 0, free_port(HOST))
    (rig := Path(folder, "served", "rig.yaml")).parent.mkdir()
    rig.write_text(as_yaml(keys))
    emulator, ready = Emulator(scenario, Rig.model_validate(keys), equipment), threading.Event()

    def on_ready() -> None:
        favour_this_process()
        ready.set()

    thread = threading.Thread(target=asyncio.run, args=[emulator.run(HOST, 0, "mesa", on_ready)])
    thread.start()
    try:
        ready.wait(300)
        favour_this_process()  # a real crane does not wait for this computer's other work
        yield emulator, rig
    finally:
        _as_any_other()
        emulator.ending = True
        thread.join()


def _as_any_other() -> None:
    os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))


def _fastest(emulator: Emulator) -> tuple[float, str]:
    x_mps, y_mps, _, hoist_mps = map(abs, emulator.sim.read().speeds)
    return max((x_mps, "trolley"), (y_mps, "gantry"), (hoist_mps, "hoist"))


def trial(name: str, seed: int, equipment: Equipment = USUAL) -> dict[str, Any]:
    """A run that stops before its fault is counted, and run again."""
    for false_stops in range(3):
        with contextlib.suppress(AssertionError):
            return _trial(name, seed, equipment) | {"false_stops": false_stops}
    return _trial(name, seed, equipment) | {"false_stops": 3}


def _trial(name: str, seed: int, equipment: Equipment) -> dict[str, Any]:
    """From the fault until every reference is 0 in the drives, or until every drive brakes."""
    with (
        tempfile.TemporaryDirectory() as folder,
        _emulated(folder, seed, equipment) as (emulator, rig),
        Cable(rig) as cable,
        commander(
            folder,
            cable.rig,
            *IDEAL,
            *_start(seed),
            *(blocking(Path(folder, "trigger"), "native" in name) if name in STALLS else ()),
            "--arm",
            "--no-report",
            command=BREAKABLE,
            preexec_fn=_as_any_other,
        ) as run,
    ):
        drives = emulator.plc.drives.values()
        run.until(lambda: _fastest(emulator)[0] > 0.02, "motion")
        time.sleep(stream(seed, name).uniform(0, 3))
        run.until(lambda: _fastest(emulator)[0] > 0.08, "speed")
        shown: list[float] = []

        def step_with_the_fault() -> None:
            """In the PLC's cycle that first shows it."""
            del emulator.serve_a_tick
            shown.append(time.monotonic())
            (OURS_TO_STOP | THE_DRIVES_TO_STOP | STALLS)[name](emulator, cable, run)
            emulator.serve_a_tick()

        emulator.serve_a_tick = step_with_the_fault
        while not shown:
            time.sleep(0.001)
        [fault_s] = shown

        def stopped() -> bool:
            if name in THE_DRIVES_TO_STOP:
                return all(drive.faulted for drive in drives)
            by_itself = name in STALLS
            return all(drive.asked == 0 or (by_itself and drive.faulted) for drive in drives)

        while not stopped() and time.monotonic() < fault_s + 2:
            time.sleep(0.001)
        stop_s, is_ours = time.monotonic() - fault_s, not any(drive.asked for drive in drives)
        if "SIGSTOP" in name:  # once it wakes, it must not move again
            time.sleep(1.0)
            os.killpg(run.process.pid, signal.SIGCONT)
        time.sleep(2.2)
        at_rest = emulator.inference.speed_mps < 0.005
        result = emulator.result()
    return {
        "stop_ms": 1000 * stop_s,
        "by_command": is_ours,
        "at_rest": at_rest,
        "torque_kept": result.checks[-1].passed,
    }


def soak(seed: int) -> dict[str, Any]:
    """Armed, and steering all the while in gusts that are too strong to land in."""
    keys = (
        "--set",
        f"timeout_s={SOAK_S}",
        "--set",
        "yard={cargo_kg: 0, neighbour_tiers: [0, 2]}",
        "--set",
        "weather.wind_mps=12",
    )
    with (
        tempfile.TemporaryDirectory() as folder,
        Served(folder, *_start(seed), *keys, "--protocol", "opcua", "--renderer", "mesa") as served,
        commander(folder, served.rig, *keys, "--arm", "--no-report") as run,
    ):
        run.until_it_says("align")
        main, sizes_mb = psutil.Process(run.process.pid), []
        for _ in range(SOAK_S // 60):
            time.sleep(58)
            sizes_mb.append([one.memory_info().rss / 1e6 for one in (main, *main.children())])
        run.finish()
        ages_s: dict[int, list[float]] = {}
        moving = 0
        for tick, _ in Recording(run.out / "run.mcap"):
            moving += any(tick.command.all_speeds)
            own = ages_s.setdefault(min(int(tick.now_s), SOAK_S - 1) // 60, [])
            own += [tick.now_s - view.captured_s for view in tick.observations]
        return {
            "reason": run.result["reason"],
            "share_moving": moving / run.result["rig"]["lateness"]["count"],
            "lateness": run.result["rig"]["lateness"],
            "main_and_control_mb": np.round(sizes_mb, 1).tolist(),
            "median_age_ms": [round(1000 * float(np.median(own))) for own in ages_s.values()],
            "recording_mb": round((run.out / "run.mcap").stat().st_size / 1e6),
        }


def picks() -> None:
    _moves(resumed("rig-picks", move, range(FIRST_SEED, FIRST_SEED + 20), jobs=1))


def cycle(seed: int) -> dict[str, Any]:
    return move(seed, *(word for key in CYCLE for word in ("--set", key)))


def cycles() -> None:
    _moves(resumed("rig-cycles", cycle, range(FIRST_SEED, FIRST_SEED + 5), jobs=1))


def _moves(runs: list[dict[str, Any]]) -> None:
    print("| Drives | Landed | mm: median, worst | Estimate off | Time | Late: p99, worst | Same |")
    for index, protocol in enumerate(PROTOCOLS):
        own = runs[index::2]
        landed = [run for run in own if run["landed"]]
        errors_mm = [run["error_mm"] for run in landed]
        print(
            f"| {protocol} | {len(landed)} of {len(own)}"
            f" | {np.median(errors_mm):.1f}, {max(errors_mm):.1f}"
            f" | {max(abs(run['error_mm'] - run['estimate_mm']) for run in landed):.1f} mm"
            f" | {np.median([run['time_s'] for run in landed]):.1f} s"
            f" | {max(run['lateness']['p99_ms'] for run in own)},"
            f" {max(run['lateness']['most_ms'] for run in own)}"
            f" | {np.sum([run['identical'] for run in own], axis=0)} |",
            *(run["reason"] for run in own if not run["landed"]),
        )


def faults() -> None:
    print("| Fault | Trials | ms: median, worst | At rest | Torque kept | Stopped before it |")
    for index, name in enumerate(OURS_TO_STOP | THE_DRIVES_TO_STOP):
        seeds = range(FIRST_SEED + 10 * index, FIRST_SEED + 10 * index + 10)
        runs = resumed("rig-faults", partial(trial, name), seeds, jobs=3)
        stops_ms = [run["stop_ms"] for run in runs]
        counts = " | ".join(
            str(sum(run[key] for run in runs)) for key in ("at_rest", "torque_kept", "false_stops")
        )
        print(
            f"| {name} | {len(runs)} | {np.median(stops_ms):.0f}, {max(stops_ms):.0f} | {counts} |",
            flush=True,
        )


def stalls() -> None:
    print("| Stall | Watchdog | Trials | ms: median, worst | By a command | At rest | Before it |")
    for index, (name, watchdog) in enumerate(product(STALLS, ("commands", "any-message"))):
        seeds = range(FIRST_SEED + 1400 + 10 * index, FIRST_SEED + 1410 + 10 * index)
        work = partial(trial, name, equipment=Equipment(watchdog=watchdog))
        runs = resumed("rig-stalls", work, seeds)
        stops_ms = [run["stop_ms"] for run in runs]
        counts = (sum(run[key] for run in runs) for key in ("by_command", "at_rest", "false_stops"))
        print(
            f"| {name} | {watchdog} | {len(runs)} | {np.median(stops_ms):.0f}, {max(stops_ms):.0f}"
            f" | {' | '.join(map(str, counts))} |",
            flush=True,
        )


def ten_minutes() -> None:
    print(json.dumps(resumed("rig-soak", soak, [FIRST_SEED], jobs=1)[0]))


CASES = {"picks": picks, "cycles": cycles, "faults": faults, "stalls": stalls, "soak": ten_minutes}

if __name__ == "__main__":
    for case in sys.argv[1:] or CASES:
        CASES[case]()
