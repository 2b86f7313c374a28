"""The autopilot's one model of the crane: three pendulums, for x, y and skew.

Each obeys  error'' = ω² (drive − rest − error),  where `rest` is the drive position at which the
spreader would hang over the target. It folds together the target's offset and the wind's push,
which the cameras cannot tell apart and need not.
"""

import math

import numpy as np

from cranelab.core.containers import ContainerSize
from cranelab.core.crane import CraneSpec
from cranelab.core.signals import Estimate
from cranelab.core.units import GRAVITY_MPS2, Floats, Vec3

# The state is three errors, their three rates, three rest positions, and one constant: the misfit,
# which is how far the target's holes lie outside the twistlocks, along the diagonal.
ERROR, RATE, REST, MISFIT = slice(0, 3), slice(3, 6), slice(6, 9), 9
STATES = 10
_MOVING = np.ravel([[row * STATES + row % 3 + part for part in (0, 3, 6)] for row in range(6)])
_IDENTITY = np.eye(STATES)


def frequencies_radps(spec: CraneSpec, rope_length_m: float) -> Vec3:
    sway_radps = math.sqrt(GRAVITY_MPS2 / rope_length_m)
    return sway_radps, sway_radps, sway_radps * spec.skew_frequency_ratio


def transition(omega_radps: Vec3, dt_s: float) -> Floats:
    """Exact, forward or back in time, with the rest positions counted from a drive that is held."""
    errors: list[float] = []
    rates: list[float] = []
    for omega in omega_radps:
        cos, sin = math.cos(omega * dt_s), math.sin(omega * dt_s)
        errors += cos, sin / omega, cos - 1
        rates += -sin * omega, cos, -sin * omega
    matrix = _IDENTITY.copy()
    matrix.put(_MOVING, errors + rates)
    return matrix


def drift_response_s(omega_radps: float, over_s: float) -> float:
    """The error's variance, for a rest position whose own grows by one each second."""
    # The integral of (1 − cos ωt)².
    angle = omega_radps * over_s
    return max(1.5 * angle - 2 * math.sin(angle) + math.sin(2 * angle) / 4, 0.0) / omega_radps


def worst_corner_m(size: ContainerSize, error: Vec3) -> float:
    """The error at the worst twistlock. Skew is small, and there is a corner for every sign."""
    x_m, y_m = size.corner_hole_m((1, 1))
    return math.hypot(abs(error[0]) + y_m * abs(error[2]), abs(error[1]) + x_m * abs(error[2]))


def reach_m(size: ContainerSize, estimate: Estimate) -> float:
    """The worst twistlock's greatest error, if the drives stopped and the swing went on."""
    axes = zip(
        estimate.error, estimate.error_rate, estimate.sway, estimate.frequency_radps, strict=True
    )
    x, y, skew = [
        abs(error - sway) + math.hypot(sway, rate / omega) for error, rate, sway, omega in axes
    ]
    return worst_corner_m(size, (x, y, skew))
