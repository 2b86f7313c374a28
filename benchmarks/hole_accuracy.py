"""How far the measured hole is from the true one, and how often it is found, by height.

Give `lbp` as an argument to start the fit from that detector.
"""

import sys
from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.common import FIRST_SEED, resumed
from cranelab.core.seeds import stream
from cranelab.learning.lbp.views import views
from cranelab.perception.holes.measurer import RimFitMeasurer
from cranelab.perception.holes.plane_projection import PlaneProjection
from cranelab.perception.registry import load_detector
from cranelab.scenarios import load_scenario
from cranelab.sim.rig import INCLINOMETER_NOISE_RAD

CONDITIONS = {
    "day": [],
    "fog": ["weather.visibility_m=30"],
    "dusk": ["weather.light=dusk"],
    "night": ["weather.light=night"],
}
HEIGHTS_M = (0.4, 1.0, 3.0)
SCENES = 20
_SAME_HOLE_M = 0.05
_ENCODER_M = 0.001


def measure(
    name: str, condition: Sequence[str], seed: int, heights_m: Sequence[float] = HEIGHTS_M
) -> list[dict[str, float | None]]:
    """A row for each hole at the target's level that is in plain view, and for each false one."""
    detector, rng = load_detector(name, threads=1, lenient=True), stream(seed, "telemetry")
    scenario = load_scenario("pick", condition, seed=seed)
    rows: list[dict[str, float | None]] = []
    for height_m in heights_m:
        for view in views(scenario, 4, "mesa", (height_m, height_m)):
            pose, top_m = view.truth.spreader, view.truth.target.position_m[2]
            roll, pitch, heading = Rotation.from_quat(pose.quaternion).as_euler("xyz")
            # Perception gets height and tilt as the crane's instruments would give them.
            tilt_rad = rng.normal((roll, pitch), INCLINOMETER_NOISE_RAD).tolist()
            roof = PlaneProjection(
                view.camera, height_m + rng.uniform(-0.5, 0.5) * _ENCODER_M, tilt_rad
            )
            found = RimFitMeasurer(detector, 1.0).measure(view.image, roof)
            level = [hole for hole in view.holes if abs(hole.world_m[2] - top_m) < 0.01]
            unturn = Rotation.from_euler("z", -heading)
            true_m = [unturn.apply(hole.world_m - pose.position_m)[:2] for hole in level]
            for hole, at_m in zip(level, true_m, strict=True):
                near = [one for one in found if np.hypot(*(one.position_m - at_m)) < _SAME_HOLE_M]
                found = [one for one in found if one not in near]
                if hole.whole:
                    error_m = float(np.hypot(*(near[0].position_m - at_m))) if near else None
                    claimed_m = float(np.trace(near[0].covariance_m2) ** 0.5) if near else None
                    rows.append(
                        {
                            "height_m": height_m,
                            "error_m": error_m,
                            "claimed_m": claimed_m,
                            "range_m": hole.range_m,
                        }
                    )
            rows += [{"height_m": height_m, "false": 1.0}] * len(found)
    return rows


def main(name: str = "yolo") -> None:
    print("| Condition | Height | Holes | Found | False | Error, rms | Worst | Claimed, rms |")
    print("|---|---|---|---|---|---|---|---|")
    for index, condition in enumerate(CONDITIONS):
        seeds = range(FIRST_SEED + index * SCENES, FIRST_SEED + (index + 1) * SCENES)
        scenes = resumed(
            f"holes-{name}-{condition}", partial(measure, name, CONDITIONS[condition]), seeds
        )
        for height_m in HEIGHTS_M:
            rows = [row for scene in scenes for row in scene if row["height_m"] == height_m]
            holes = [row for row in rows if "false" not in row]
            found_mm = 1000 * np.array(
                [(row["error_m"], row["claimed_m"]) for row in holes if row["claimed_m"]]
            )
            error_mm, claimed_mm = np.sqrt((found_mm**2).mean(axis=0))
            print(
                f"| {condition} | {height_m} m | {len(holes)} | {len(found_mm) / len(holes):.0%}"
                f" | {len(rows) - len(holes)} | {error_mm:.1f} mm | {found_mm[:, 0].max():.1f} mm"
                f" | {claimed_mm:.1f} mm |"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
