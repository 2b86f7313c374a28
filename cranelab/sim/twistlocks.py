"""The four landed pins and twistlocks. They obey any command, with no interlock."""

import math

from cranelab.core import containers as iso
from cranelab.core.pose import Pose
from cranelab.core.signals import Lock, LockRequest
from cranelab.core.units import Vec2

PIN_STROKE_M = 0.005  # a pin is pressed when its foot is this close to the casting
TURN_S = 1.5
_AT_THE_ENDS = {0.0: Lock.OPEN, 1.0: Lock.LOCKED}


class Twistlocks:
    def __init__(self, size: iso.ContainerSize, *, gripping: bool = False) -> None:
        self._corners_m = size.corner_holes_m
        self._turned = float(gripping)  # 0 is open and 1 is locked
        self._direction = 0.0
        self._turned_inside = gripping  # heads that were turned in the air cannot take hold
        self.pins = (gripping, gripping, gripping, gripping)
        self.gripping = gripping

    @property
    def state(self) -> Lock:
        return _AT_THE_ENDS.get(self._turned, Lock.TURNING)

    def step(self, request: LockRequest, spreader: Pose, target: Pose, dt_s: float) -> None:
        if request is not LockRequest.KEEP:
            self._direction = 1.0 if request is LockRequest.LOCK else -1.0
        self._turned = min(max(self._turned + self._direction * dt_s / TURN_S, 0.0), 1.0)
        self.pins = self._seated(spreader, target)
        if self.state is Lock.OPEN:
            self.gripping = self._turned_inside = False
        elif all(self.pins):
            self._turned_inside |= self.state is Lock.TURNING
            self.gripping |= self.state is Lock.LOCKED and self._turned_inside

    def _seated(self, spreader: Pose, target: Pose) -> tuple[bool, bool, bool, bool]:
        if spreader.position_m[2] - target.position_m[2] > 0.5:
            return False, False, False, False
        a, b, c, d = [_pressed(spreader, target, corner_m) for corner_m in self._corners_m]
        return a, b, c, d


def _pressed(spreader: Pose, target: Pose, corner_m: Vec2) -> bool:
    """Whether this foot is down on its casting, with the twistlock in the aperture."""
    foot_m, hole_m = spreader.point_m(*corner_m, 0.0), target.point_m(*corner_m, 0.0)
    if abs(foot_m[2] - hole_m[2]) >= PIN_STROKE_M:
        return False
    x_m, y_m, heading_rad = foot_m[0] - hole_m[0], foot_m[1] - hole_m[1], target.heading_rad
    cos, sin = math.cos(heading_rad), math.sin(heading_rad)
    across_m, along_m = cos * x_m + sin * y_m, cos * y_m - sin * x_m
    return abs(across_m) < iso.APERTURE_WIDTH_M / 2 and abs(along_m) < iso.APERTURE_LENGTH_M / 2
