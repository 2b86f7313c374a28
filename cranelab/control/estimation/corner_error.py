"""The error at the worst twistlock, from the errors in x, y and skew."""

import math

from cranelab.core.containers import ContainerSize
from cranelab.core.signals import Estimate
from cranelab.core.units import Vec2, Vec3


def across_and_along_m(size: ContainerSize, error: Vec3) -> Vec2:
    """The error at the worst twistlock. Skew is small, and there is a corner for every sign."""
    x_m, y_m = size.corner_hole_m((1, 1))
    return abs(error[0]) + y_m * abs(error[2]), abs(error[1]) + x_m * abs(error[2])


def worst_corner_m(size: ContainerSize, error: Vec3) -> float:
    return math.hypot(*across_and_along_m(size, error))


def reach_m(size: ContainerSize, estimate: Estimate) -> float:
    """The worst twistlock's greatest error, if the drives stopped and the swing went on."""
    axes = zip(
        estimate.error, estimate.error_rate, estimate.sway, estimate.frequency_radps, strict=True
    )
    x, y, skew = [
        abs(error - sway) + math.hypot(sway, rate / omega) for error, rate, sway, omega in axes
    ]
    return worst_corner_m(size, (x, y, skew))
