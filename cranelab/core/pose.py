"""A rigid body's position and orientation."""

import math
from dataclasses import dataclass

import numpy as np

from cranelab.core.units import Floats, Vec3


@dataclass(frozen=True, slots=True)
class Pose:
    position_m: Vec3
    quaternion: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 1.0)  # x, y, z, w

    @classmethod
    def level(cls, position_m: Vec3, heading_rad: float) -> "Pose":
        return cls(position_m, (0.0, 0.0, math.sin(heading_rad / 2), math.cos(heading_rad / 2)))

    @property
    def heading_rad(self) -> float:
        x, y, z, w = self.quaternion
        return math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))

    @property
    def matrix(self) -> Floats:
        """4 × 4, from the body's frame to the world's."""
        (x, y, z, w), (px, py, pz) = self.quaternion, self.position_m
        return np.array(
            [
                [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w), px],
                [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w), py],
                [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y), pz],
                [0.0, 0.0, 0.0, 1.0],
            ]
        )

    def to_world(self, points_m: Floats) -> Floats:
        return transform(self.matrix, points_m)

    def point_m(self, x_m: float, y_m: float, z_m: float) -> Vec3:
        """`to_world` for one point, without the cost of arrays."""
        (x, y, z, w), (px, py, pz) = self.quaternion, self.position_m
        tx, ty, tz = 2 * (y * z_m - z * y_m), 2 * (z * x_m - x * z_m), 2 * (x * y_m - y * x_m)
        return (
            px + x_m + w * tx + y * tz - z * ty,
            py + y_m + w * ty + z * tx - x * tz,
            pz + z_m + w * tz + x * ty - y * tx,
        )

    def toward(self, other: "Pose", share: float) -> "Pose":
        """Interpolate between poses that are a small turn apart."""
        if other is self:
            return self
        x, y, z, qx, qy, qz, qw = [
            mine + share * (theirs - mine)
            for mine, theirs in zip(
                self.position_m + self.quaternion, other.position_m + other.quaternion, strict=True
            )
        ]
        norm = math.hypot(qx, qy, qz, qw)
        return Pose((x, y, z), (qx / norm, qy / norm, qz / norm, qw / norm))


def transform(matrix: Floats, points_m: Floats) -> Floats:
    return points_m @ matrix[:3, :3].T + matrix[:3, 3]
