"""A speed limit that changes without starting a swing."""

import math

from cranelab.core.axes import AxisSpec

_ACCEL_SHARE = 0.8


class ShapedLimit:
    """It changes in two equal ramps half a swing apart: the second undoes the first one's swing."""

    def __init__(self, axis: AxisSpec, limit_mps: float) -> None:
        self._accel_mps2 = _ACCEL_SHARE * axis.max_accel
        self._from_mps = self.to_mps = limit_mps
        self._began_s, self._apart_s = -math.inf, 0.0

    def change(self, now_s: float, from_mps: float, to_mps: float, omega_radps: float) -> None:
        self._from_mps, self.to_mps = from_mps, to_mps
        self._began_s, self._apart_s = now_s, math.pi / omega_radps

    def at(self, now_s: float) -> float:
        half_mps = abs(self.to_mps - self._from_mps) / 2
        # On a very short rope the ramps would overlap, and together outrun the drive.
        rate_mps2 = self._accel_mps2 / (1 + (half_mps > self._accel_mps2 * self._apart_s))
        done_mps = sum(
            min(max(rate_mps2 * (now_s - self._began_s - delay_s), 0.0), half_mps)
            for delay_s in (0.0, self._apart_s)
        )
        return self._from_mps + math.copysign(done_mps, self.to_mps - self._from_mps)
