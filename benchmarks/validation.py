"""The simulator against cranebench, and `fit` on noisy logs from it.

python -m benchmarks.validation [LOGS]
"""

import math
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

from cranelab.core.seeds import stream
from cranelab.core.units import clamp
from cranelab.scenarios.crane import Crane
from cranelab.studies.fit.fitting import fit_log
from cranelab.studies.fit.from_csv import read_csv
from cranelab.studies.validation import peer
from cranelab.studies.validation.moves import against_peer

FIRST_SEED = 1_000_000
STEP_S, DURATION_S = 0.02, 90.0
CRANE = Crane.model_validate({"trolley": {"jerk_mps3": 100}})


def noisy_log(path: Path, seed: int) -> tuple[float, dict[str, float]]:
    """Three moves of a random crane. Returns the hoist's reading, and the true values."""
    rng = stream(seed, "fit benchmark")
    rope_m, offset_m, damping = rng.uniform((6, -0.5, 0.003), (30, 2, 0.02))
    lag_s, delay_steps = rng.uniform(0.05, 0.3), int(rng.integers(0, 11))
    time_s = np.arange(0, DURATION_S, STEP_S)
    command_mps, ramp_mps = np.zeros((2, len(time_s)))
    for start_s, sign in ((2, 1), (25, -1), (50, 1)):
        speed_mps, for_s = rng.uniform((0.4, 4), (1.1, 10))
        command_mps[(start_s <= time_s) & (time_s < start_s + for_s)] = sign * speed_mps
    # cranebench's drives take forces, so a speed loop is put in front: ramp, delay and lag.
    most_mps = CRANE.trolley.accel_mps2 * STEP_S
    for i in range(1, len(time_s)):
        ramp_mps[i] = ramp_mps[i - 1] + clamp(command_mps[i - 1] - ramp_mps[i - 1], most_mps)
    kept = math.exp(-STEP_S / lag_s)
    speed_mps = lfilter([0] * delay_steps + [(1 - kept) / 2] * 2, [1, -kept], ramp_mps)
    position_m, _, angle_rad = peer.follow(
        speed_mps,
        np.zeros(len(time_s)),
        STEP_S,
        rope_m=rope_m + offset_m,
        mass_kg=12_000,
        damping_ratio=damping,
        sway_rad=math.radians(rng.uniform(-1, 1)),
    )
    position_m = position_m + rng.normal(0, 0.002, len(time_s))
    sway_deg = np.degrees(angle_rad) + rng.normal(rng.uniform(-0.3, 0.3), 0.1, len(time_s))
    rows = np.column_stack((time_s, command_mps, position_m.round(3), sway_deg))
    headings = "time_s,trolley_command_mps,trolley_position_m,trolley_sway_deg"
    np.savetxt(path, rows[rng.random(len(rows)) < 0.7], "%.4f", ",", header=headings, comments="")
    return rope_m, {
        "rope_offset_m": offset_m,
        "sway_damping_ratio": damping,
        "trolley.lag_ms": 1000 * lag_s,
        "trolley.delay_ms": 1000 * delay_steps * STEP_S,
    }


def errors(seed: int) -> list[float]:
    """Of period and damping in %, of lag and delay in ms, then of each in standard errors."""
    with tempfile.TemporaryDirectory() as folder:
        rope_m, true = noisy_log(path := Path(folder, "log.csv"), seed)
        found = {one.key: one for one in fit_log(read_csv(path, rope_m), CRANE).findings}
    off = {key: found[key].value - true[key] if key in found else math.nan for key in true}
    return [
        100 * (math.sqrt(1 + off["rope_offset_m"] / (rope_m + true["rope_offset_m"])) - 1),
        100 * off["sway_damping_ratio"] / true["sway_damping_ratio"],
        off["trolley.lag_ms"],
        off["trolley.delay_ms"],
        *(off[key] / found[key].error if key in found else math.nan for key in true),
    ]


def main(count: int = 40) -> None:
    print("Sway angle against cranebench, rms as a share of the peak (target: 2%)")
    for row in against_peer().rows:
        print(f"  {row.case}: {row.error_pct:.2f}% of {row.expected:.1f}°")
    table = np.abs([errors(seed) for seed in range(FIRST_SEED, FIRST_SEED + count)])
    print(f"Errors of fit on {count} logs (targets: period 1%, damping 25%)")
    for index, name in enumerate(("period, %", "damping, %", "lag, ms", "delay, ms")):
        fitted = table[~np.isnan(table[:, index])]
        if not len(fitted):
            print(f"  {name}: never fitted")
            continue
        print(
            f"  {name}: fitted in {len(fitted)}; median {np.median(fitted[:, index]):.3g}, "
            f"worst {fitted[:, index].max():.3g}; "
            f"{(fitted[:, index + 4] <= 2).sum()} within two standard errors"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
