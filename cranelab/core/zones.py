"""The ground that the guard keeps clear, and how far from the load that must reach."""

import math
import operator
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from cranelab.core.axes import Axes, AxisSpec
from cranelab.core.camera import ZoneCamera
from cranelab.core.containers import CORNER_SIGNS
from cranelab.core.units import Floats, Vec2, Vec3

AxisSpeeds = tuple[float, float, float, float]  # by degree of freedom, without signs

POSITION_ERROR_M = 0.4  # of a person, as the cameras place them
MAX_CAMERA_TURN_RAD = math.radians(1)  # which moves a person that far sideways at 23 m
SEARCHING_S = 0.25  # the longest that perception may take over a frame
_USUAL_LATENCY_S = 0.05
_LAGS_TO_REST = 3  # a twentieth of the speed is left by then


@dataclass(frozen=True, slots=True, kw_only=True)
class Zone:
    kind: Literal["warning", "danger"]
    polygon_m: tuple[Vec2, ...]

    def distance_m(self, point_m: Vec2) -> float:
        """Negative inside."""
        return -cv2.pointPolygonTest(np.array(self.polygon_m, np.float32), point_m, True)


@dataclass(frozen=True, slots=True, kw_only=True)
class GuardSpec:
    cameras: tuple[ZoneCamera, ...]
    zones: tuple[Zone, ...]  # fixed ones, beside the two that follow the load
    frame_s: float  # from one frame of a camera to its next
    clear_s: float
    slow_mps: float
    full_mps: float
    approach_mps: float
    allowance_m: float  # a person's reach, the load's sway, and the error in their places
    latency_s: float = 0.0  # the calibrated one, of a real rig's slowest camera
    unproven_s: float = 0.0  # how long a real camera may go without proof that it is live
    # From a stop command until each real axis answers, beside its lag: the link, and the drive.
    delays_s: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)

    @property
    def max_frame_age_s(self) -> float:
        """Fixed before the run: a late camera must stop the crane, not enlarge its zones."""
        return max(self.latency_s, _USUAL_LATENCY_S) + SEARCHING_S + 1.25 * self.frame_s

    @property
    def reaction_s(self) -> float:
        """It takes two sightings to believe in a person, and a while to notice a blind camera."""
        return self.max_frame_age_s + max(self.frame_s, self.unproven_s)

    def separation_m(self, axes: Axes, speeds: AxisSpeeds) -> float:
        """ISO 13855's S = K·T + C, and what the crane itself travels in T."""
        stops_s = [_stop_s(*pair) for pair in zip(axes.main, speeds, strict=True)]
        waits_s = [self.reaction_s + delay_s for delay_s in self.delays_s]
        x_m, y_m = (speeds[axis] * (waits_s[axis] + stops_s[axis] / 2) for axis in (0, 1))
        walked_m = self.approach_mps * max(map(operator.add, waits_s, stops_s))
        return walked_m + math.hypot(x_m, y_m) + self.allowance_m

    def danger_m(self, axes: Axes) -> float:
        """The least reach of the load's danger zone. It grows with the crane's speed."""
        return self.separation_m(axes, axis_speeds(axes, self.slow_mps))

    def warning_m(self, axes: Axes) -> float:
        """Which is the danger zone's at the fastest that the guard allows."""
        return self.separation_m(axes, axis_speeds(axes, self.full_mps))


def max_unproven_s(frame_s: float) -> float:
    """A key frame hides the noise in two frames, and a beacon changes once in 0.45 s at least."""
    return max(0.5, 2.5 * frame_s)


def axis_speeds(axes: Axes, speed_mps: float) -> AxisSpeeds:
    """The gantry brakes more gently, so it gets the speed that it sheds in the trolley's time."""
    gantry_mps = speed_mps * min(axes.gantry.max_accel / axes.trolley.max_accel, 1)
    wanted = (speed_mps, gantry_mps, math.inf, speed_mps)
    x, y, skew, hoist = map(min, wanted, (axis.max_speed for axis in axes.main))
    return x, y, skew, hoist


def from_load_m(half_m: Vec2, load: Vec3, point_m: Vec2) -> float:
    """Over the ground, to the nearest edge; 0 under it. `load` is its x, y and heading."""
    x_m, y_m, cos, sin = point_m[0] - load[0], point_m[1] - load[1], *_turn(load[2])
    across_m, along_m = abs(cos * x_m + sin * y_m), abs(cos * y_m - sin * x_m)
    return math.hypot(max(across_m - half_m[0], 0), max(along_m - half_m[1], 0))


def around_load_m(half_m: Vec2, load: Vec3, reach_m: float) -> Floats:
    """The polygon that keeps `reach_m` from the load."""
    corners_m = []
    for quarter, signs in enumerate(CORNER_SIGNS):
        angles_rad = (quarter + np.linspace(0, 1, 9)) * math.pi / 2
        arc_m = reach_m * np.column_stack((np.cos(angles_rad), np.sin(angles_rad)))
        corners_m.append(np.multiply(signs, half_m) + arc_m)
    cos, sin = _turn(load[2])
    return np.vstack(corners_m) @ np.array(((cos, sin), (-sin, cos))) + load[:2]


def _turn(angle_rad: float) -> Vec2:
    return math.cos(angle_rad), math.sin(angle_rad)


def _stop_s(axis: AxisSpec, speed: float) -> float:
    return (
        speed / axis.max_accel
        + axis.max_accel / axis.max_jerk
        + axis.delay_s
        + _LAGS_TO_REST * axis.lag_s
    )
