"""The autopilot's one model of the crane: three pendulums, for x, y and skew.

Each obeys  error'' = ω² (drive − rest − error),  where `rest` is the drive position at which the
spreader would hang over the target. It folds together the target's offset and the wind's push,
which the cameras cannot tell apart and need not.
"""

import math

import numpy as np

from cranelab.core.containers import ContainerSize
from cranelab.core.crane import CraneSpec, Splay
from cranelab.core.signals import Estimate
from cranelab.core.units import GRAVITY_MPS2, Floats, Vec3

# The state is three errors, their three rates, three rest positions, and one constant: the misfit,
# which is how far the target's holes lie outside the twistlocks, along the diagonal.
ERROR, RATE, REST, MISFIT = slice(0, 3), slice(3, 6), slice(6, 9), 9
STATES = 10
_MOVING = np.ravel([[row * STATES + row % 3 + part for part in (0, 3, 6)] for row in range(6)])
_ROLLING_RADIUS_M = 1.0  # of gyration about the long axis, near enough with or without a load
_IDENTITY = np.eye(STATES)


def frequencies_radps(spec: CraneSpec, rope_length_m: float) -> Vec3:
    length_m = max(rope_length_m + spec.rope_offset_m, 0.1)
    if spec.splay:
        return _splayed_radps(spec, spec.splay, length_m)
    sway_radps = math.sqrt(GRAVITY_MPS2 / length_m)
    return sway_radps, sway_radps, sway_radps * spec.skew_frequency_ratio


def _splayed_radps(spec: CraneSpec, splay: Splay, length_m: float) -> Vec3:
    """A four-bar linkage: as it swings by θ it tilts by kθ, and what hangs below moves less."""
    height_m, drop_m = max(splay.height_m(length_m), 0.1), splay.drop_m
    (b_x, b_y), (t_x, t_y) = splay.lower_m, splay.upper_m
    gyration_m = math.hypot(b_x, b_y) / spec.skew_frequency_ratio

    def sway_radps(lower_m: float, upper_m: float, tilting_radius_m: float) -> float:
        k = upper_m / lower_m - 1
        restoring_m = height_m + k**2 * (drop_m + lower_m * (upper_m - lower_m) / height_m)
        inertia_m2 = (height_m - k * drop_m) ** 2 + (k * tilting_radius_m) ** 2
        return math.sqrt(GRAVITY_MPS2 * restoring_m / inertia_m2)

    # Unless the two rectangles are similar, a twist also stretches the ropes.
    stretch_n = 4 * spec.rope_stiffness_n / length_m * ((t_x * b_y - t_y * b_x) / length_m) ** 2
    twist_m2ps2 = (
        GRAVITY_MPS2 * (b_x * t_x + b_y * t_y) / height_m + stretch_n / spec.spreader_mass_kg
    )
    return (
        sway_radps(b_x, t_x, _ROLLING_RADIUS_M),
        sway_radps(b_y, t_y, gyration_m),
        math.sqrt(twist_m2ps2) / gyration_m,
    )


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
