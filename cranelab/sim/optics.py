"""From the light in a pinhole view to a camera's picture: lens, exposure, blur and noise."""

import math
from dataclasses import dataclass
from functools import cache

import numba
import numpy as np
from numpy.typing import NDArray

from cranelab.core.camera import Lens
from cranelab.core.units import Floats, Pixels

# An IMX174 behind an f/2 lens: electrons a second for each lux that a white surface would get.
ELECTRONS_PER_LUX_S = 4100 * 0.9 / (4 * 2.0**2) * 5.86**2 * 0.77
FULL_WELL_E = 32_700.0
MIN_EXPOSURE_S = 10e-6
MAX_GAIN = 32.0
_ADAPTS_IN_S = 0.3
_VIGNETTING = 0.25
_TONES = 4096
_MAX_BLUR_TAPS = 12


@dataclass(frozen=True, slots=True, kw_only=True)
class SensorSpec:
    max_exposure_s: float
    read_noise_e: float
    middle_grey: float = 0.17  # of white: where auto-exposure puts the mean


@dataclass(frozen=True, slots=True, kw_only=True)
class Flow:
    """How the picture moves, to first order about its centre."""

    shift_pxps: tuple[float, float] = (0.0, 0.0)
    zoom_per_s: float = 0.0


class Optics:
    def __init__(self, lens: Lens, spec: SensorSpec, rng: np.random.Generator) -> None:
        self._spec, self._rng = spec, rng
        self.pinhole, self._source_px, self._falloff = _lens_maps(lens)
        self._white_lux: float | None = None
        self._metered_s = 0.0

    @property
    def exposure_s(self) -> float:
        assert self._white_lux is not None, "nothing has been developed yet"
        filling_s = FULL_WELL_E / (ELECTRONS_PER_LUX_S * self._white_lux)
        return min(max(filling_s, MIN_EXPOSURE_S), self._spec.max_exposure_s)

    def develop(
        self, light: NDArray[np.uint16], lux_per_count: float, time_s: float, flow: Flow
    ) -> Pixels:
        """`light` is the linear RGBA view through `self.pinhole`."""
        wanted_lux = max(
            float(light[4::8, 4::8, :3].mean()) * lux_per_count / self._spec.middle_grey, 1e-6
        )
        if self._white_lux is None:
            self._white_lux = wanted_lux
        exposure_s = self.exposure_s
        electrons_per_lux = ELECTRONS_PER_LUX_S * exposure_s
        white_e = min(max(self._white_lux * electrons_per_lux, FULL_WELL_E / MAX_GAIN), FULL_WELL_E)
        height_px, width_px = self._falloff.shape
        image = np.empty((height_px, width_px, 3), np.uint8)
        shift_x_px, shift_y_px = (speed * exposure_s for speed in flow.shift_pxps)
        zoom = flow.zoom_per_s * exposure_s
        blur_px = math.hypot(shift_x_px, shift_y_px) + abs(zoom) * width_px / 2
        normals = _normals()
        _expose(
            light,
            self._source_px,
            self._falloff,
            np.array([shift_x_px, shift_y_px, zoom], np.float32),
            1 if blur_px < 0.5 else min(math.ceil(blur_px / 1.5) + 1, _MAX_BLUR_TAPS),
            np.array(
                [lux_per_count * electrons_per_lux, self._spec.read_noise_e, white_e], np.float32
            ),
            normals,
            self._rng.integers(0, len(normals) - 3 * width_px, height_px),
            _tone_curve(),
            image,
        )
        # What this frame metered sets the next one's exposure.
        catch_up = 1 - math.exp(-max(time_s - self._metered_s, 0.0) / _ADAPTS_IN_S)
        self._white_lux *= (wanted_lux / self._white_lux) ** catch_up
        self._metered_s = time_s
        return image


@cache
def _lens_maps(lens: Lens) -> tuple[Lens, Floats, Floats]:
    """A pinhole wide enough for this lens; each pixel's place in its view; and its vignetting."""
    rays = lens.rays(lens.pixel_grid())[:, :2].reshape(lens.height_px, lens.width_px, 2)
    centre_px = ((lens.width_px - 1) / 2, (lens.height_px - 1) / 2)
    focal_px = float(((np.array(centre_px) - 1) / np.abs(rays).max(axis=(0, 1))).min())
    pinhole = Lens(
        width_px=lens.width_px,
        height_px=lens.height_px,
        focal_px=(focal_px, focal_px),
        centre_px=centre_px,
    )
    falloff = 1 / (1 + _VIGNETTING * (rays**2).sum(axis=2)) ** 2
    return pinhole, (rays * focal_px + centre_px).astype(np.float32), falloff.astype(np.float32)


@cache
def _normals() -> Floats:
    """Each row of each frame reads this pool from a random place, far faster than fresh draws."""
    return np.random.default_rng(0).standard_normal(1 << 19, np.float32)


@cache
def _tone_curve() -> Pixels:
    linear = np.linspace(0, 1, _TONES)
    srgb = np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    return np.round(255 * srgb).astype(np.uint8)


@numba.njit(cache=True, fastmath=True, nogil=True)
def _expose(
    light: NDArray[np.uint16],
    source_px: Floats,
    falloff: Floats,
    blur: Floats,
    taps: int,
    sensor: Floats,
    normals: Floats,
    row_starts: NDArray[np.int64],
    tone_curve: Pixels,
    image: Pixels,
) -> None:
    height, width = falloff.shape
    one, zero = np.float32(1), np.float32(0)
    last_x, last_y = np.float32(width - 1.001), np.float32(height - 1.001)
    middle_x, middle_y = np.float32((width - 1) / 2), np.float32((height - 1) / 2)
    electrons_per_count, read_variance = sensor[0] / np.float32(taps), sensor[1] * sensor[1]
    tones_per_e, last_tone = np.float32(_TONES - 1) / sensor[2], np.float32(_TONES - 1)
    flat, below = light.reshape(-1), np.uint32(4 * width)
    electrons = np.empty(3 * width, np.float32)
    tones = np.empty(3 * width, np.uint16)
    for row in range(height):
        electrons[:] = 0
        for tap in range(taps):
            when = np.float32((tap + 0.5) / taps - 0.5)
            for column in range(width):
                x, y = source_px[row, column, 0], source_px[row, column, 1]
                if taps > 1:
                    x = min(max(x - when * (blur[0] + blur[2] * (x - middle_x)), zero), last_x)
                    y = min(max(y - when * (blur[1] + blur[2] * (y - middle_y)), zero), last_y)
                left, top = np.uint32(x), np.uint32(y)
                across, down = x - np.float32(left), y - np.float32(top)
                scale = electrons_per_count * falloff[row, column]
                first = top * below + np.uint32(4) * left
                for channel in range(3):
                    at = first + np.uint32(channel)
                    upper = flat[at] * (one - across) + flat[at + np.uint32(4)] * across
                    lower = (
                        flat[at + below] * (one - across) + flat[at + below + np.uint32(4)] * across
                    )
                    electrons[3 * column + channel] += scale * (upper + down * (lower - upper))
        noise = normals[row_starts[row] : row_starts[row] + 3 * width]
        for i in range(3 * width):
            # Shot noise is Poisson; with the read noise added, a Gaussian of that variance serves.
            counted = electrons[i] + np.sqrt(electrons[i] + read_variance) * noise[i]
            tones[i] = np.uint16(min(max(counted * tones_per_e + np.float32(0.5), zero), last_tone))
        line = image[row].reshape(-1)
        for i in range(3 * width):
            line[i] = tone_curve[tones[i]]
