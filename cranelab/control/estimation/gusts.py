"""The Kalman filter's adaptive process noise, measured from how the equilibrium wanders."""

import math

from cranelab.control.params import DEFAULT_PARAMS, GustParams
from cranelab.core.units import Vec3


class Gusts:
    """A running mean of the equilibrium's squared steps: q ← q + (Δ² / T − q) / n.

    It is kept when a track is dropped, since the wind is still the same.
    """

    def __init__(self, params: GustParams = DEFAULT_PARAMS.gusts) -> None:
        self._params = params
        self.variance_per_s = [walk**2 for walk in params.prior_walk_per_root_s]  # x, y and skew
        self._lasting_m2 = 0.0
        self.samples = 0
        self._due_s = math.inf
        self._equilibrium: Vec3 | None = None

    @property
    def level_m(self) -> float:
        """The long-term rms step of x and y together, in one second."""
        return math.sqrt(self._lasting_m2)

    def restart(self, now_s: float) -> None:
        self._due_s, self._equilibrium = now_s + self._params.settle_s, None

    def is_due(self, now_s: float) -> bool:
        return now_s >= self._due_s

    def sample(self, now_s: float, equilibrium: Vec3) -> None:
        params = self._params
        if self._equilibrium is not None:
            steps = zip(equilibrium, self._equilibrium, strict=True)
            seen = [(new - old) ** 2 / params.sample_s for new, old in steps]
            self.samples += 1
            share = 1 / min(self.samples + params.prior_samples, params.recent_samples)
            axes = zip(self.variance_per_s, seen, params.min_walk_per_root_s, strict=True)
            self.variance_per_s = [max(q + share * (new - q), floor**2) for q, new, floor in axes]
            share = 1 / min(self.samples, params.lasting_samples)
            self._lasting_m2 += share * (seen[0] + seen[1] - self._lasting_m2)
        self._due_s, self._equilibrium = now_s + self._params.sample_s, equilibrium
