"""The `smoke` suite as it is, and then under each breakage. Name some to run only those.

It exits with status 1 unless the clean suite is green and every broken one is red.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from cranelab.studies.batch.job import RUN_ERRORS

ROOT = Path(__file__).parents[1]
CLEAN = "clean"
BREAKAGES = {
    "no-sway-feedback": ("controller=pid",),
    "no-guard": ("perception.people=none",),
    "flipped-sign": (
        "controller.file=examples/broken/flipped_sign.py",
        "controller.kind=FlippedSign",
    ),
    "camera-offset": ("errors.camera_offset_mm=[30, 0, 0]",),
    "blind-to-holes": ("perception.file=examples/broken/blind.py", "perception.holes=NoHoles"),
    "blind-to-people": ("perception.file=examples/broken/blind.py", "perception.people=NoPeople"),
}


def red_cases(overrides: tuple[str, ...]) -> list[str]:
    """Those that did not pass. A run that could not start shows nothing, and ends this."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "suite"
        command = [str(Path(sys.executable).with_name("cranelab")), "suite", "built-in"]
        command += ["--tag", "smoke", "--videos", "0", "--out", str(out)]
        command += [word for override in overrides for word in ("--set", override)]
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
        summary = out / "suite.json"
        cases = json.loads(summary.read_bytes())["cases"] if summary.exists() else []
    red = [case["name"] for case in cases if case["status"] != "passed"]
    crashed = any(outcome in RUN_ERRORS for case in cases for outcome in case["outcomes"])
    if not cases or crashed or done.returncode != (1 if red else 0):
        sys.exit(f"{done.stdout}{done.stderr}\nthe suite broke, with status {done.returncode}")
    return red


def main(names: list[str]) -> int:
    suites: dict[str, tuple[str, ...]] = {CLEAN: (), **BREAKAGES}
    for name in set(names) - suites.keys():
        sys.exit(f"no '{name}'; there are {', '.join(suites)}")
    print("| Breakage | Suite | Cases that went red | Time |\n|---|---|---|---|")
    as_it_should = True
    for name in names or suites:
        started_s = time.perf_counter()
        red = red_cases(suites[name])
        as_it_should &= bool(red) != (name == CLEAN)
        print(
            f"| {name} | {'red' if red else 'green'} | {', '.join(red) or 'none'}"
            f" | {time.perf_counter() - started_s:.0f} s |",
            flush=True,
        )
    return 0 if as_it_should else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
