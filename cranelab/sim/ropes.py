"""Four parallel elastic ropes that can only pull."""

import math
from dataclasses import dataclass

from cranelab.core.containers import CORNER_SIGNS
from cranelab.core.crane import SHEAVE_HEIGHT_M
from cranelab.core.units import Vec2, Vec3
from cranelab.sim.spreader import CENTRE_OF_MASS_HEIGHT_M

_LEVER_M = SHEAVE_HEIGHT_M - CENTRE_OF_MASS_HEIGHT_M


@dataclass(frozen=True, slots=True, kw_only=True)
class Reeving:
    sheaves_m: Vec2  # half spacings in x and y, the same on the trolley and the spreader
    stiffness_n: float  # EA at one corner
    damping_s: float  # of stretch, as a multiple of the stiffness


class Ropes:
    """In plain floats: this runs at every physics step, where small arrays would cost most."""

    def __init__(self, reeving: Reeving, dt_s: float) -> None:
        self._reeving = reeving
        self._sheaves_m = [
            (sx * reeving.sheaves_m[0], sy * reeving.sheaves_m[1]) for sx, sy in CORNER_SIGNS
        ]
        self._damping_steps = reeving.damping_s / dt_s
        self._stretch_m: list[float | None] = [None] * 4
        self.load_n = 0.0

    def pull(
        self, trolley_m: Vec3, skew_rad: float, length_m: float, centre_m: Vec3, turn: list[float]
    ) -> tuple[list[float], list[float]]:
        """World force and torque on a spreader, given its centre of mass and rotation matrix."""
        cos, sin = math.cos(skew_rad), math.sin(skew_rad)
        per_m = self._reeving.stiffness_n / length_m
        up_x, up_y, up_z = (trolley_m[i] - centre_m[i] for i in range(3))
        fx = fy = fz = tx = ty = tz = load_n = 0.0
        for rope, (x_m, y_m) in enumerate(self._sheaves_m):
            arm_x = turn[0] * x_m + turn[1] * y_m + turn[2] * _LEVER_M
            arm_y = turn[3] * x_m + turn[4] * y_m + turn[5] * _LEVER_M
            arm_z = turn[6] * x_m + turn[7] * y_m + turn[8] * _LEVER_M
            dx = up_x + cos * x_m - sin * y_m - arm_x
            dy = up_y + sin * x_m + cos * y_m - arm_y
            dz = up_z - arm_z
            span_m = math.hypot(dx, dy, dz)
            stretch_m, before_m = span_m - length_m, self._stretch_m[rope]
            self._stretch_m[rope] = stretch_m
            growth_m = 0.0 if before_m is None else stretch_m - before_m
            tension_n = per_m * (stretch_m + self._damping_steps * growth_m)
            if stretch_m <= 0 or tension_n <= 0:
                continue
            load_n += tension_n
            share = tension_n / span_m
            dx, dy, dz = dx * share, dy * share, dz * share
            fx, fy, fz = fx + dx, fy + dy, fz + dz
            tx += arm_y * dz - arm_z * dy
            ty += arm_z * dx - arm_x * dz
            tz += arm_x * dy - arm_y * dx
        self.load_n = load_n
        return [fx, fy, fz], [tx, ty, tz]
