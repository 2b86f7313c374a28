"""Fits the `ideal` sensor's noise and dropouts to what the real pipeline gives.

It fits on one set of scenes, and sets the shipped defaults beside another.
"""

import itertools
from functools import partial

import numpy as np
from scipy.optimize import least_squares

from benchmarks.common import FIRST_SEED, resumed
from benchmarks.hole_accuracy import measure
from cranelab.scenarios import Scenario
from cranelab.sim.fog import transmission
from cranelab.sim.ideal import IdealErrors
from cranelab.sim.realise.cameras import ideal_errors

VISIBILITIES_M = (10_000, 15, 6, 3)
HEIGHTS_M = (0.4, 1.0, 2.5, 4.0)
SCENES = 8


def _scene(visibility_m: float, seed: int) -> list[dict[str, float | None]]:
    return measure("yolo", [f"weather.visibility_m={visibility_m}"], seed, HEIGHTS_M)


def cells(first_seed: int) -> list[tuple[float, float, float, float, float]]:
    """Visibility, height, mean range, the share that is found, and the noise on each axis."""
    found = []
    for visibility_m in VISIBILITIES_M:
        seeds = range(first_seed, first_seed + SCENES)
        scenes = resumed(f"ideal-fit-{visibility_m}", partial(_scene, visibility_m), seeds)
        for height_m in HEIGHTS_M:
            holes = [
                row
                for row in itertools.chain(*scenes)
                if row["height_m"] == height_m and "false" not in row
            ]
            errors_m = np.array([row["error_m"] for row in holes if row["error_m"] is not None])
            sigma_m = np.sqrt(np.mean(errors_m**2) / 2) if len(errors_m) >= 10 else np.nan
            range_m = np.mean([row["range_m"] for row in holes])
            found.append((visibility_m, height_m, range_m, len(errors_m) / len(holes), sigma_m))
    return found


def modelled(errors: IdealErrors, visibility_m: float, range_m: float) -> tuple[float, float]:
    return errors.found(transmission(range_m, visibility_m)), errors.sigma_m(range_m)


def main() -> None:
    training = cells(FIRST_SEED // 2)

    def misfit(values: np.ndarray) -> np.ndarray:
        errors = IdealErrors(**dict(zip(IdealErrors.__slots__, values.tolist(), strict=True)))
        pairs = [(modelled(errors, cell[0], cell[2]), cell[3:]) for cell in training]
        return np.nan_to_num(
            [(5 * (ours[0] - real[0]), np.log(ours[1] / real[1])) for ours, real in pairs]
        ).ravel()

    shipped = ideal_errors(Scenario())
    start = [getattr(shipped, name) for name in IdealErrors.__slots__]
    best = least_squares(misfit, start, bounds=(0, 1), x_scale=np.add(start, 1e-4))
    print(dict(zip(IdealErrors.__slots__, best.x.round(5).tolist(), strict=True)))
    print("| Visibility | Height | Found: real, ideal | Noise on each axis, mm: real, ideal |")
    print("|---|---|---|---|")
    for visibility_m, height_m, range_m, share, sigma_m in cells(FIRST_SEED):
        ours = modelled(shipped, visibility_m, range_m)
        found, noise = f"{share:.0%}, {ours[0]:.0%}", f"{1000 * sigma_m:.1f}, {1000 * ours[1]:.1f}"
        print(f"| {visibility_m} m | {height_m} m | {found} | {noise} |")


if __name__ == "__main__":
    main()
