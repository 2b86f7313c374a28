"""The spreader cameras' latencies, from a recorded jog."""

from typing import NamedTuple

import numpy as np

from cranelab.core.errors import InputError
from cranelab.hil.calibration.latency import LatencyFit, find_jog, fit_latency
from cranelab.hil.camera_config import MAX_LATENCY_MS
from cranelab.runtime.calibration.changes import Changes
from cranelab.runtime.calibration.take import Take, blaming

_STEADY_WITHIN_M = 0.5


class Timed(NamedTuple):
    fits: dict[str, LatencyFit]
    changes: Changes
    # If not, the rim fit's bias changes with the range, which no standard error shows.
    at_steady_height: bool


def calibrate_latency(take: Take) -> Timed:
    """Raises `InputError`."""
    with blaming(take.recording.path):
        if not take.cameras:
            raise InputError("no real camera on the spreader was searched for holes")
        motion, holes = take.as_recorded()
        jog = find_jog(motion)
        take.check_is_calm(jog)
        timed = Timed({}, {}, bool(np.ptp(jog.height_m) <= _STEADY_WITHIN_M))
        for camera, config in take.cameras:
            with blaming(camera.name):
                fit = fit_latency(
                    camera, jog, holes[camera.name], take.nominal.crane.skew_frequency_ratio
                )
                latency_ms = round((config.latency_ms or 0.0) + 1000 * fit.shift_s)
                if not 0 <= latency_ms <= MAX_LATENCY_MS:
                    slow = "drives' positions" if latency_ms < 0 else "frames"
                    raise InputError(
                        f"its latency comes to {latency_ms} ms, outside 0 to {MAX_LATENCY_MS};"
                        f" the {slow} arrive too late, so take any filter or buffer off them"
                    )
            timed.fits[camera.name] = fit
            timed.changes["cameras", camera.name, "latency_ms"] = latency_ms
    return timed
