"""Rain between the lens and the yard: drops in the Marshall-Palmer numbers, as dots or streaks."""

import math

import numba
import numpy as np
from numpy.typing import NDArray

from cranelab.core.camera import Lens
from cranelab.core.units import Floats

_SMALLEST_M = 0.001  # smaller drops, and those further off, only add to the haze
_NEAREST_M, _FURTHEST_M = 0.08, 1.5
_DEFOCUS_M = 0.002  # the lens's opening: near drops are spread over this, and so are faint


def extinction_per_m(rain_mmph: float) -> float:
    """Twice the drops' cross-section, summed over the distribution."""
    return math.pi * 8e6 / _slope_per_m(rain_mmph) ** 3 if rain_mmph > 0 else 0.0


def _slope_per_m(rain_mmph: float) -> float:
    return 4100 * rain_mmph**-0.21


def add_drops(
    light: NDArray[np.uint16],
    pinhole: Lens,
    *,
    rain_mmph: float,
    down: Floats,
    clear_m: float,
    exposure_s: float,
    glow_counts: Floats,
    rng: np.random.Generator,
) -> None:
    """In place. `down` is in the camera's frame, and nothing solid is nearer than `clear_m`."""
    slope_per_m, far_m = _slope_per_m(rain_mmph), min(max(clear_m, _NEAREST_M), _FURTHEST_M)
    per_m3 = 8e6 / slope_per_m * math.exp(-slope_per_m * _SMALLEST_M)
    size_px, focal_px = np.array((pinhole.width_px, pinhole.height_px)), pinhole.focal_px[0]
    count = rng.poisson(per_m3 * size_px.prod() / focal_px**2 * (far_m**3 - _NEAREST_M**3) / 3)
    depths_m = np.cbrt(rng.uniform(_NEAREST_M**3, far_m**3, count))[:, None]
    diameters_m = _SMALLEST_M + rng.exponential(1 / slope_per_m, (count, 1))
    starts_px = rng.random((count, 2)) * size_px
    falls_m = (9.65 - 10.3 * np.exp(-600 * diameters_m)) * exposure_s * down
    ends_m = (starts_px - pinhole.centre_px) / focal_px * depths_m + falls_m[:, :2]
    ends_px = (
        focal_px * ends_m / np.maximum(depths_m + falls_m[:, 2:], _NEAREST_M) + pinhole.centre_px
    )
    areas_px2 = np.pi * (focal_px * diameters_m / depths_m / 2) ** 2
    radii_px = np.hypot(0.7, focal_px * np.hypot(diameters_m, _DEFOCUS_M) / depths_m / 2)
    _splat(light, np.hstack((starts_px, ends_px, radii_px, areas_px2)), glow_counts)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _splat(light: NDArray[np.uint16], drops: Floats, glow_counts: Floats) -> None:
    """A drop hides its own area at any instant, so a long streak is a faint one."""
    height, width = light.shape[:2]
    for drop in drops:
        x0, y0, x1, y1, radius, area = drop[0], drop[1], drop[2], drop[3], drop[4], drop[5]
        steps = int(math.hypot(x1 - x0, y1 - y0) / radius) + 1
        peak = min(2 * area / (math.pi * radius**2 * steps), 1.0)
        for step in range(steps):
            x, y = x0 + (x1 - x0) * step / steps, y0 + (y1 - y0) * step / steps
            for row in range(max(int(y - radius) + 1, 0), min(int(y + radius) + 1, height)):
                for column in range(max(int(x - radius) + 1, 0), min(int(x + radius) + 1, width)):
                    cover = peak * max(1 - ((column - x) ** 2 + (row - y) ** 2) / radius**2, 0.0)
                    for channel in range(3):
                        behind = float(light[row, column, channel])
                        light[row, column, channel] = behind + cover * (
                            glow_counts[channel] - behind
                        )
