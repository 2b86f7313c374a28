"""How long `cranelab tune` takes with its defaults, on two cores. The target is five minutes."""

import tempfile
import time

from cranelab.studies.tuning.study import tune

CASES = {"calm": (), "wind at 8 m/s": ("weather.wind_mps=8",)}


def main() -> None:
    for name, overrides in CASES.items():
        with tempfile.TemporaryDirectory() as out:
            started_s = time.perf_counter()
            tuning = tune("pick", overrides, out=out, jobs=2)
            print(f"{name}: {time.perf_counter() - started_s:.0f} s. {tuning.verdict}")


if __name__ == "__main__":
    main()
