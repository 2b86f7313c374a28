"""The autopilot's one model of the crane: three pendulums, for x, y and skew.

Each obeys  error'' = ω² (drive − rest − error),  where `rest` is the drive position at which the
spreader would hang over the target. It folds together the target's offset and the wind's push,
which the cameras cannot tell apart and need not.
"""

import math

import numpy as np

from cranelab.core.containers import ContainerSize
from cranelab.core.crane import CraneSpec
from cranelab.core.units import GRAVITY_MPS2, Floats, Vec3

# The state is three errors, their three rates, and three rest positions.
ERROR, REST = slice(0, 3), slice(6, 9)
_AXES = np.arange(3)
_ROWS = np.concatenate([_AXES] * 3 + [_AXES + 3] * 3)
_COLUMNS = np.concatenate([_AXES, _AXES + 3, _AXES + 6] * 2)
_IDENTITY = np.eye(9)


def frequencies_radps(spec: CraneSpec, rope_length_m: float) -> Vec3:
    sway_radps = math.sqrt(GRAVITY_MPS2 / rope_length_m)
    return sway_radps, sway_radps, sway_radps * spec.skew_frequency_ratio


def transition(omega_radps: Vec3, dt_s: float) -> tuple[Floats, Floats]:
    """Exact A and B, forward or back in time, for a drive position that is held."""
    cos = [math.cos(omega * dt_s) for omega in omega_radps]
    sin = [math.sin(omega * dt_s) for omega in omega_radps]
    reach_s = [s / omega for s, omega in zip(sin, omega_radps, strict=True)]
    pull_per_s = [s * omega for s, omega in zip(sin, omega_radps, strict=True)]
    back_per_s = [-pull for pull in pull_per_s]
    a = _IDENTITY.copy()
    a[_ROWS, _COLUMNS] = cos + reach_s + [c - 1 for c in cos] + back_per_s + cos + back_per_s
    b = -a[:, REST]
    b[REST] = 0
    return a, b


def worst_corner_m(size: ContainerSize, error: Vec3) -> float:
    """The error at the worst twistlock. Skew is small, and there is a corner for every sign."""
    x_m, y_m = size.corner_hole_m((1, 1))
    return math.hypot(abs(error[0]) + y_m * abs(error[2]), abs(error[1]) + x_m * abs(error[2]))
