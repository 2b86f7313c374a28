"""Between a camera's pixels and metres on the plane of the target's castings."""

import math

import numpy as np

from cranelab.core import containers as iso
from cranelab.core.camera import SpreaderCamera
from cranelab.core.crane import CraneSpec
from cranelab.core.job import Landing
from cranelab.core.signals import Telemetry
from cranelab.core.units import Floats, Vec2


class PlaneProjection:
    """Metres are x and y in the spreader's frame made level."""

    def __init__(self, camera: SpreaderCamera, height_m: float, tilt_rad: Vec2) -> None:
        """`height_m` is of the spreader's feet above the plane."""
        cos_x, cos_y = map(math.cos, tilt_rad)
        sin_x, sin_y = map(math.sin, tilt_rad)
        levelling = np.array(
            [
                [cos_y, sin_y * sin_x, sin_y * cos_x],
                [0.0, cos_x, -sin_x],
                [-sin_y, cos_y * sin_x, cos_y * cos_x],
            ]
        )
        self.lens = camera.lens
        self._turn = levelling @ camera.rotation
        self.eye_m = levelling @ camera.position_m + (0.0, 0.0, height_m)  # above the plane

    def to_pixels(self, points_m: Floats) -> Floats:
        return self.lens.project(points_m @ self._turn[:2] - self.eye_m @ self._turn)

    def to_metres(self, pixels: Floats) -> Floats:
        """NaN for a pixel that looks above the horizon."""
        rays = self.lens.rays(pixels) @ self._turn.T
        down = np.where(rays[:, 2:] < 0, -rays[:, 2:], np.nan)
        return self.eye_m[:2] + rays[:, :2] * self.eye_m[2] / down

    def aperture_lengths_px(self, centres_m: Floats) -> Floats:
        half_m = np.array((0.0, iso.APERTURE_LENGTH_M / 2))
        ends_px = self.to_pixels(np.vstack((centres_m + half_m, centres_m - half_m)))
        return np.hypot(*(ends_px[: len(centres_m)] - ends_px[len(centres_m) :]).T)


def height_m(spec: CraneSpec, landing: Landing, reading: Telemetry, time_s: float) -> float:
    """Of the feet above the target, at a time close to the reading's."""
    rope_m = reading.rope_length_m + reading.payout_mps * (time_s - reading.measured_s)
    return spec.feet_height_m(rope_m, reading.rope_load_n) - landing.top_m
