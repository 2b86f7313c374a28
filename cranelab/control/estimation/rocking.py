"""How a carried load's tilt moves its underside: a steady lean, and a rocking about that lean.

The load rocks about its centre of mass, which alone swings as a pendulum. Splayed ropes tilt it
whenever the drives move, so a loop that steered the rocking underside would hunt for ever.
"""

import math
from collections import deque

from cranelab.control.params import TrackingParams
from cranelab.core.crane import SHEAVE_HEIGHT_M, SPREADER_DROP_M, CraneSpec
from cranelab.core.job import Landing
from cranelab.core.signals import Telemetry


class Rocking:
    """A low-pass filter that splits the measured tilt into a lean and a rocking."""

    def __init__(self, laden: CraneSpec, landing: Landing, params: TrackingParams) -> None:
        self._time_constant_s = params.lean_time_constant_s
        self._height_m, share = (
            landing.container.height_m,
            landing.gross_kg / laden.spreader_mass_kg,
        )
        bare_m = SPREADER_DROP_M - SHEAVE_HEIGHT_M
        self._centre_m = bare_m + share * (self._height_m / 2 - bare_m)  # below the feet
        # A slope is how far the load is displaced, as x + iy, for each metre below the feet.
        self._slopes: deque[tuple[float, complex]] = deque(maxlen=params.tilt_readings)
        self._lean, self._variance, self._count = 0j, 0.0, 0

    def update(self, telemetry: Telemetry) -> None:
        now_s, (roll_rad, pitch_rad) = telemetry.measured_s, telemetry.tilt_rad
        slope = complex(-math.sin(pitch_rad), math.sin(roll_rad))
        dt_s = now_s - self._slopes[-1][0] if self._slopes else math.inf
        if dt_s > 0:
            self._count += 1
            share = max(1 - math.exp(-dt_s / self._time_constant_s), 1 / self._count)
            self._lean += share * (slope - self._lean)
            self._variance += share * (abs(slope - self._lean) ** 2 - self._variance)
            self._slopes.append((now_s, slope))

    def underside_m(self, captured_s: float) -> complex:
        """The offset from the feet at capture to the underside, with the rocking taken out."""
        _, slope = min(self._slopes, key=lambda reading: abs(reading[0] - captured_s))
        return self._height_m * self._lean + self._centre_m * (slope - self._lean)

    @property
    def sigma_m(self) -> float:
        """The sigma of the underside about that place."""
        return (self._height_m - self._centre_m) * math.sqrt(self._variance)
