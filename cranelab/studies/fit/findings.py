"""What a fit finds, and how sure it is."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from cranelab.core.units import Floats
from cranelab.studies.fit.log import Series


class NotIdentifiable(Exception):
    """The log cannot show what was asked of it. The message says why."""


@dataclass(frozen=True, slots=True)
class Finding:
    key: str  # in a scenario's `crane` section, dotted
    value: float
    error: float  # one standard error, in the key's unit

    @property
    def decimals(self) -> int:
        """Enough for two figures of the error."""
        return min(max(1 - math.floor(math.log10(max(self.error, 1e-9))), 0), 6)

    @property
    def texts(self) -> tuple[str, str]:
        return f"{self.value:.{self.decimals}f}", f"{self.error:.{self.decimals}f}"


@dataclass(frozen=True, slots=True)
class Omission:
    what: str
    why: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Comparison:
    title: str
    unit: str
    measured: Series
    modelled: Floats  # at the same times
    command: Series | None = None

    @property
    def rms_residual(self) -> float:
        return float(np.sqrt(np.mean((self.measured.values - self.modelled) ** 2)))


def covariance(jacobian: Floats, residuals: Floats, blocks: int = 12) -> Floats:
    """Of least-squares parameters, widened where the residuals are not independent.

    A model's own faults last for many samples, so the scores are also summed over blocks, and
    each parameter takes the larger of the two variances.
    """
    scale = np.linalg.norm(jacobian, axis=0) + 1e-12
    unit = jacobian / scale
    # The ridge gives a parameter that changes nothing a vast error, where pinv would give it none.
    inverse = np.linalg.inv(unit.T @ unit + 1e-10 * np.eye(len(scale))) / np.outer(scale, scale)
    white = inverse * (residuals @ residuals) / max(len(residuals) - len(scale), 1)
    edges = np.linspace(0, len(residuals), blocks + 1).astype(int)
    pulls = np.array([residuals[a:b] @ jacobian[a:b] for a, b in pairwise(edges)]) @ inverse
    clustered = np.square(pulls).sum(axis=0) * blocks / (blocks - 1)
    widening = np.sqrt(np.maximum(clustered / (white.diagonal() + 1e-300), 1.0))
    return white * np.outer(widening, widening)


def pooled(findings: list[Finding]) -> Finding:
    """Their weighted mean. Its error grows by as much as they disagree."""
    values, weights = np.array([(one.value, max(one.error, 1e-9) ** -2) for one in findings]).T
    mean = np.average(values, weights=weights)
    scatter = weights @ (values - mean) ** 2 / max(len(findings) - 1, 1)
    return Finding(findings[0].key, float(mean), math.sqrt(max(scatter, 1.0) / weights.sum()))
