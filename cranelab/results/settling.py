"""Whether a load that hangs from stopped drives can still hit anything."""

import math

import numpy as np

from cranelab.core.containers import ContainerSize
from cranelab.core.crane import TWISTLOCK_REACH_M
from cranelab.core.crane_model import pendulum_radps
from cranelab.core.units import Floats
from cranelab.sim.truth import Truth

CLEAR_M = 0.05  # above a stack, for what a tilt or a bounce on the ropes takes away
LONGEST_S = 60.0
_HARMLESS_SWING_M = 0.03  # a tenth of the narrowest gap between stacks
_FURTHER_M, _STRONGER_MPS = 0.005, 0.5


class Settling:
    """Watches the load after a move, until it is clear of the stacks or at rest.

    Wind never lets a load stand still. There it is at rest once a whole swing has passed in which
    no corner went further than before, and the wind blew no harder.
    """

    def __init__(self, size: ContainerSize, stacks_top_m: float) -> None:
        self._size, self._stacks_top_m = size, stacks_top_m
        self._corners_m = np.array([(*hole_m, 0.0) for hole_m in size.corner_holes_m])
        self._furthest_m: Floats = np.full((2, 4, 2), -np.inf)  # by direction, corner and axis
        self._strongest_mps = -math.inf
        self._began_s = self._grew_s = math.inf
        self.is_over = False

    def observe(self, now_s: float, truth: Truth) -> None:
        self._began_s = min(self._began_s, now_s)
        corners_m = truth.spreader.to_world(self._corners_m)
        reach_m = np.array([corners_m[:, :2], -corners_m[:, :2]])
        wind_mps = math.hypot(*truth.wind_mps)
        if (reach_m > self._furthest_m + _FURTHER_M).any():
            self._furthest_m, self._grew_s = np.maximum(self._furthest_m, reach_m), now_s
        if wind_mps > self._strongest_mps + _STRONGER_MPS:
            self._strongest_mps, self._grew_s = wind_mps, now_s
        rope_m = truth.trolley.position_m[2] - truth.spreader.position_m[2]
        omega_radps = pendulum_radps(rope_m)
        self.is_over = (
            corners_m[:, 2].min() - self._hangs_down_m(truth) > self._stacks_top_m + CLEAR_M
            or (wind_mps == 0 and self._swing_m(truth, corners_m, omega_radps) < _HARMLESS_SWING_M)
            or now_s - self._grew_s >= 2 * math.pi / omega_radps
            or now_s - self._began_s >= LONGEST_S
        )

    def _hangs_down_m(self, truth: Truth) -> float:
        """Below the spreader's feet. With its twistlocks in the target, that may hang from it."""
        apart_m = math.dist(truth.spreader.position_m, truth.target.position_m)
        return self._size.height_m if apart_m < TWISTLOCK_REACH_M else TWISTLOCK_REACH_M

    def _swing_m(self, truth: Truth, corners_m: Floats, omega_radps: float) -> float:
        """The amplitude of the worst corner, about where it would hang in still air."""
        off_m = (corners_m - truth.trolley.to_world(self._corners_m))[:, :2]
        arm_m = math.hypot(*self._corners_m[0])
        speed_mps = math.hypot(*truth.velocity_mps[:2]) + abs(truth.spin_radps[2]) * arm_m
        return math.hypot(np.hypot(*off_m.T).max(), speed_mps / omega_radps)
