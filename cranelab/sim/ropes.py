"""Four elastic ropes that can only pull."""

import math
from dataclasses import dataclass

import numba
import numpy as np

from cranelab.core.containers import CORNER_SIGNS
from cranelab.core.crane import SHEAVE_HEIGHT_M
from cranelab.core.units import Floats, Vec2, Vec3
from cranelab.sim.spreader import CENTRE_OF_MASS_HEIGHT_M

_LEVER_M = SHEAVE_HEIGHT_M - CENTRE_OF_MASS_HEIGHT_M

Rotation = tuple[float, ...]  # a rotation matrix, row by row


@dataclass(frozen=True, slots=True, kw_only=True)
class Reeving:
    sheaves_m: Vec2  # half spacings in x and y, on the spreader
    stiffness_n: float  # EA at one corner
    damping_s: float  # of stretch, as a multiple of the stiffness
    upper_m: Vec2 | None = None  # the same on the trolley, if the ropes are splayed


class Ropes:
    def __init__(self, reeving: Reeving, dt_s: float) -> None:
        self._sheaves_m = np.hstack(
            [
                np.multiply(CORNER_SIGNS, half_m, dtype=float)
                for half_m in (reeving.sheaves_m, reeving.upper_m or reeving.sheaves_m)
            ]
        )
        self._spring = (float(reeving.stiffness_n), reeving.damping_s / dt_s)
        self._stretch_m = np.full(len(CORNER_SIGNS), np.nan)  # at the last step
        self.pull((0.0, 0.0, 0.0), 0.0, 1.0, (0.0, 0.0, 0.0), (0.0,) * 9)  # compile before the loop
        self._stretch_m[:] = np.nan
        self.load_n = 0.0

    def pull(
        self,
        trolley_m: Vec3,
        skew_rad: float,
        length_m: float,
        centre_m: Vec3,
        rotation: Rotation,
        shift_m: float = 0.0,
    ) -> tuple[list[float], list[float]]:
        """World force and torque on a spreader, given its centre of mass and rotation matrix.

        `shift_m` is how far it has been slid along its own x, under its sheaves.
        """
        up_m = (trolley_m[0] - centre_m[0], trolley_m[1] - centre_m[1], trolley_m[2] - centre_m[2])
        fx, fy, fz, tx, ty, tz, self.load_n = _pull(
            up_m,
            skew_rad,
            length_m,
            shift_m,
            rotation,
            self._sheaves_m,
            self._spring,
            self._stretch_m,
        )
        return [fx, fy, fz], [tx, ty, tz]


@numba.njit(cache=True)
def _pull(
    up_m: Vec3,
    skew_rad: float,
    length_m: float,
    shift_m: float,
    rotation: Rotation,
    sheaves_m: Floats,
    spring: Vec2,
    stretch_m: Floats,
) -> tuple[float, ...]:
    """Force, torque and total tension. Brings `stretch_m` up to date."""
    stiffness_n, damping_steps = spring
    cos, sin = math.cos(skew_rad), math.sin(skew_rad)
    fx = fy = fz = tx = ty = tz = load_n = 0.0
    for rope in range(len(sheaves_m)):
        x_m, y_m = sheaves_m[rope, 0] - shift_m, sheaves_m[rope, 1]
        top_x_m, top_y_m = sheaves_m[rope, 2], sheaves_m[rope, 3]
        arm_x = rotation[0] * x_m + rotation[1] * y_m + rotation[2] * _LEVER_M
        arm_y = rotation[3] * x_m + rotation[4] * y_m + rotation[5] * _LEVER_M
        arm_z = rotation[6] * x_m + rotation[7] * y_m + rotation[8] * _LEVER_M
        dx = up_m[0] + cos * top_x_m - sin * top_y_m - arm_x
        dy = up_m[1] + sin * top_x_m + cos * top_y_m - arm_y
        dz = up_m[2] - arm_z
        span_m = math.sqrt(dx * dx + dy * dy + dz * dz)
        before_m, stretch_m[rope] = stretch_m[rope], span_m - length_m
        growth_m = 0.0 if math.isnan(before_m) else stretch_m[rope] - before_m
        tension_n = stiffness_n / length_m * (stretch_m[rope] + damping_steps * growth_m)
        if stretch_m[rope] <= 0 or tension_n <= 0:
            continue
        load_n += tension_n
        share = tension_n / span_m
        dx, dy, dz = dx * share, dy * share, dz * share
        fx, fy, fz = fx + dx, fy + dy, fz + dz
        tx += arm_y * dz - arm_z * dy
        ty += arm_z * dx - arm_x * dz
        tz += arm_x * dy - arm_y * dx
    return fx, fy, fz, tx, ty, tz, load_n
