"""Calibration against OpenCV's published lens, and against the simulator's truth.

The lens needs the photographs in the folder that CRANELAB_DATA names.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2

from benchmarks.common import DATA
from cranelab.core.errors import InputError
from cranelab.hil.calibration.boards import chessboard
from cranelab.hil.calibration.lens import calibrate_lens
from cranelab.hil.calibration.lens_files import read_stated
from cranelab.runtime.calibration.changes import write_copy
from cranelab.runtime.calibration.latency import calibrate_latency
from cranelab.runtime.calibration.mounting import calibrate_mounting
from cranelab.runtime.calibration.take import Take
from cranelab.scenarios import load_scenario
from cranelab.scenarios.rig_loading import load_rig
from tests.hil.calibration import recordings

SERIES = DATA / "calibration" / "chessboard"
SEEDS = range(1_000_000, 1_000_003)
RATE = "cameras.spreader.rate_hz=5"


def lens() -> None:
    if not SERIES.is_dir():
        print("No lens: CRANELAB_DATA does not name the photographs.")
        return
    paths = sorted(SERIES.glob("*.jpg"))
    greys = ((path.name, cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)) for path in paths)
    fit = calibrate_lens(greys, chessboard(9, 6))
    published, error_px = read_stated(SERIES / "left_intrinsics.yml")
    print("| Lens | Focal length, px | Against published | Centre, px | rms, px |")
    print("|---|---|---|---|---|")
    for name, one, rms_px in (
        ("Published", published, error_px),
        ("cranelab", fit.lens, fit.rms_px),
    ):
        off = one.focal_px[0] / published.focal_px[0] - 1
        centre = "{:.2f}, {:.2f}".format(*one.centre_px)
        print(f"| {name} | {one.focal_px[0]:.2f} | {off:+.2%} | {centre} | {rms_px:.2f} |")


def mounting() -> None:
    print(
        "| Seed | Worst hole before, mm | After, mm | Hoist zero's error, mm |\n|---|---|---|---|"
    )
    for seed in SEEDS:
        scenario = recordings.scenario_at(0.15, RATE, seed=seed)
        with tempfile.TemporaryDirectory() as name:
            old, new = Path(name, "rig.yaml"), Path(name, "new.yaml")
            path = recordings.record(
                Path(name),
                scenario,
                recordings.ROUGH,
                recordings.lift,
                26,
                land=True,
                rendered=True,
            )
            write_copy(old, new, calibrate_mounting(Take(path)).changes)
            rigs = load_rig(old), load_rig(new)
        before, after = (1000 * max(recordings.hole_errors_m(scenario, rig)) for rig in rigs)
        zero_mm = 1000 * (rigs[1].axes.hoist.zero - recordings.TRUE_ZEROS["hoist"])
        print(f"| {seed} | {before:.0f} | {after:.1f} | {zero_mm:+.1f} |")


def latency() -> None:
    wrong = replace(recordings.ROUGH, latency_ms=-120)
    print("| Case | Seed | Each camera's error ± its standard error, ms |\n|---|---|---|")
    for seed in SEEDS:
        cases = {
            "Jog": (recordings.scenario_at(2, RATE, seed=seed), recordings.jog),
            "Jog, 2 m/s": (
                recordings.scenario_at(2, RATE, "weather.wind_mps=2", seed=seed),
                recordings.jog,
            ),
            "Pick": (load_scenario("pick", seed=seed), None),
        }
        for case, (scenario, driver) in cases.items():
            with tempfile.TemporaryDirectory() as name:
                for_s = 25 if driver else 13
                path = recordings.record(Path(name), scenario, wrong, driver, for_s, rendered=True)
                print(f"| {case} | {seed} | {_latency_errors(path, wrong.latency_ms)} |")


def _latency_errors(path: Path, wrong_ms: float) -> str:
    try:
        fits = calibrate_latency(Take(path)).fits.values()
    except InputError as error:
        return f"refused{str(error).removeprefix(str(path)).partition(';')[0]}"
    return ", ".join(
        f"{1e3 * one.shift_s + wrong_ms:+.1f} ± {1e3 * one.sigma_s:.1f}" for one in fits
    )


if __name__ == "__main__":
    parts = {"lens": lens, "mounting": mounting, "latency": latency}
    for part in sys.argv[1:] or parts:
        parts[part]()
        print()
