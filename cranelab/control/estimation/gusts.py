"""Learns how gusty it is from how fast the rest positions wander. The crane has no anemometer."""

import math

from cranelab.control.params import DEFAULT_PARAMS, GustParams
from cranelab.core.units import Vec3


class Gusts:
    """It outlives a track: losing sight of the holes does not calm the wind."""

    def __init__(self, params: GustParams = DEFAULT_PARAMS.gusts) -> None:
        self._params = params
        self.variance_per_s = [
            drift**2 for drift in self._params.prior_walk_per_root_s
        ]  # of late, on each axis
        self._lasting_m2 = 0.0
        self.samples = 0
        self._due_s = math.inf
        self._rest: Vec3 | None = None

    @property
    def level_m(self) -> float:
        """The rms move of x and y together in one second, over so long that a lull is no calm."""
        return math.sqrt(self._lasting_m2)

    def restart(self, now_s: float) -> None:
        self._due_s, self._rest = now_s + self._params.settle_s, None

    def is_due(self, now_s: float) -> bool:
        return now_s >= self._due_s

    def sample(self, now_s: float, rest: Vec3) -> None:
        if self._rest is not None:
            seen = [
                (new - old) ** 2 / self._params.sample_s
                for new, old in zip(rest, self._rest, strict=True)
            ]
            self.samples += 1
            share = 1 / min(self.samples + self._params.prior_samples, self._params.recent_samples)
            self.variance_per_s = [
                max(believed + share * (found - believed), calm**2)
                for believed, found, calm in zip(
                    self.variance_per_s, seen, self._params.min_walk_per_root_s, strict=True
                )
            ]
            share = 1 / min(self.samples, self._params.lasting_samples)
            self._lasting_m2 += share * (seen[0] + seen[1] - self._lasting_m2)
        self._due_s, self._rest = now_s + self._params.sample_s, rest
