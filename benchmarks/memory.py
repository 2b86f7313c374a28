"""Peak memory of `cranelab run` with cameras, recording and report, as a run grows tenfold."""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.common import FIRST_SEED, resumed
from benchmarks.guard import TRAFFIC

CASES = {"plain": ((), (20, 200)), "guarded": (("workers=[{}, {}]", TRAFFIC), (30,))}
# Too much wind to land in, so it steers and tracks for as long as it is let.
RESTLESS = ("weather={wind_mps: 22, wind_from_deg: 90, turbulence: 0.3}",)


def peak(overrides: tuple[str, ...], duration_s: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        command = [Path(sys.executable).with_name("cranelab"), "run", "pick", f"--out={folder}"]
        settings = (*RESTLESS, *overrides, f"timeout_s={duration_s}", f"seed={FIRST_SEED}")
        options = ["--renderer=mesa", *(f"--set={setting}" for setting in settings)]
        with subprocess.Popen([*command, *options], stdout=subprocess.DEVNULL) as process:
            usage = os.wait4(process.pid, 0)[2]
        ran_s = json.loads((Path(folder) / "result.json").read_text())["duration_s"]
    return {"ran_s": ran_s, "peak_mb": usage.ru_maxrss * 1024 / 1e6}


def main(cases: list[str]) -> None:
    print("| Case | Simulated | Peak resident memory |\n|---|---|---|")
    for case in cases or CASES:
        overrides, durations_s = CASES[case]
        for run in resumed(f"memory-{case}", partial(peak, overrides), durations_s, jobs=1):
            print(f"| {case} | {run['ran_s']:.0f} s | {run['peak_mb']:.0f} MB |")


if __name__ == "__main__":
    main(sys.argv[1:])
