"""Learns how gusty it is from how fast the rest positions wander. The crane has no anemometer."""

import math

from cranelab.core.units import Vec3

# For x, y and skew, in m or rad per root second.
_FIRST_DRIFT = (0.012, 0.008, 0.001)
_CALM_DRIFT = (0.002, 0.002, 0.0002)
_SAMPLE_S = 1.0
_RECENT_SAMPLES = 8
_LASTING_SAMPLES = 120
_SETTLE_S = 3.0  # until then a rest position moves because it is being found


class Gusts:
    """It outlives a track: losing sight of the holes does not calm the wind."""

    def __init__(self) -> None:
        self.variance_per_s = [drift**2 for drift in _FIRST_DRIFT]  # of late, on each axis
        self._lasting_m2 = 0.0
        self.samples = 0
        self._due_s = math.inf
        self._rest: Vec3 | None = None

    @property
    def level_m(self) -> float:
        """The rms move of x and y together in one second, over so long that a lull is no calm."""
        return math.sqrt(self._lasting_m2)

    def restart(self, now_s: float) -> None:
        self._due_s, self._rest = now_s + _SETTLE_S, None

    def is_due(self, now_s: float) -> bool:
        return now_s >= self._due_s

    def sample(self, now_s: float, rest: Vec3) -> None:
        if self._rest is not None:
            seen = [(new - old) ** 2 / _SAMPLE_S for new, old in zip(rest, self._rest, strict=True)]
            self.samples += 1
            share = 1 / min(self.samples + 2, _RECENT_SAMPLES)  # the first guess counts as two
            self.variance_per_s = [
                max(believed + share * (found - believed), calm**2)
                for believed, found, calm in zip(
                    self.variance_per_s, seen, _CALM_DRIFT, strict=True
                )
            ]
            share = 1 / min(self.samples, _LASTING_SAMPLES)
            self._lasting_m2 += share * (seen[0] + seen[1] - self._lasting_m2)
        self._due_s, self._rest = now_s + _SAMPLE_S, rest
