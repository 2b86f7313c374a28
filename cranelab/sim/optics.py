"""From the light in a pinhole view to a camera's picture: lens, exposure, blur and noise."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import cv2
import numba
import numpy as np
from numpy.typing import NDArray

from cranelab.core.camera import Lens
from cranelab.core.units import Floats, Pixels
from cranelab.sim.window import Window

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
    drops: int = 0
    dirt: float = 0.0
    glare: float = 0.0
    blur_px: float = 0.0
    jpeg_quality: int | None = None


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
        self._window = None
        if spec.drops or spec.dirt or spec.glare:
            size_px = (lens.width_px, lens.height_px)
            self._window = Window(
                size_px, drops=spec.drops, dirt=spec.dirt, glare=spec.glare, rng=rng
            )

    def develop(
        self,
        light: NDArray[np.uint16],
        lux_per_count: float,
        time_s: float,
        flow: Flow,
        while_open: Callable[[float], None] = lambda exposure_s: None,
    ) -> Pixels:
        """`light` is the linear RGBA view through `self.pinhole`.

        `while_open` may add to it what depends on the exposure's length.
        """
        metered_lux = float(np.mean(cv2.mean(light[4::8, 4::8])[:3])) * lux_per_count
        wanted_lux = max(metered_lux / self._spec.middle_grey, 1e-6)
        white_lux = self._white_lux or wanted_lux
        filling_s = FULL_WELL_E / (ELECTRONS_PER_LUX_S * white_lux)
        exposure_s = min(max(filling_s, MIN_EXPOSURE_S), self._spec.max_exposure_s)
        electrons_per_lux = ELECTRONS_PER_LUX_S * exposure_s
        white_e = min(max(white_lux * electrons_per_lux, FULL_WELL_E / MAX_GAIN), FULL_WELL_E)
        while_open(exposure_s)
        counts, normals = self._through_lens(light, flow, exposure_s), _normals()
        if self._spec.blur_px:
            cv2.GaussianBlur(counts, (0, 0), self._spec.blur_px, dst=counts)
        if self._window is not None:
            self._window.look_through(counts)
        image = _read_out(
            counts.reshape(self._falloff.shape),
            self._falloff,
            np.array(
                [lux_per_count * electrons_per_lux, self._spec.read_noise_e, white_e], np.float32
            ),
            normals,
            self._rng.integers(0, len(normals) - counts[0].size, len(counts)),
            _tone_curve(),
        )
        # What this frame metered sets the next one's exposure.
        catch_up = 1 - math.exp(-max(time_s - self._metered_s, 0.0) / _ADAPTS_IN_S)
        self._white_lux = white_lux * (wanted_lux / white_lux) ** catch_up
        self._metered_s = time_s
        return _compressed(image.reshape(counts.shape), self._spec.jpeg_quality)

    def _through_lens(
        self, light: NDArray[np.uint16], flow: Flow, exposure_s: float
    ) -> NDArray[np.uint16]:
        """Distorted, and averaged over the places that the picture had during the exposure."""
        shift_px, zoom = np.multiply(flow.shift_pxps, exposure_s), flow.zoom_per_s * exposure_s
        blur_px = math.hypot(*shift_px) + abs(zoom) * self.pinhole.width_px / 2
        taps = 1 if blur_px < 0.5 else min(math.ceil(blur_px / 1.5) + 1, _MAX_BLUR_TAPS)
        mean: Any = None
        for tap in range(taps):
            when, source_px = (tap + 0.5) / taps - 0.5, self._source_px
            if when:
                offset_px = when * (zoom * np.array(self.pinhole.centre_px) - shift_px)
                move = np.column_stack((np.eye(2) * (1 - when * zoom), offset_px))
                source_px = np.asarray(cv2.transform(source_px, move))
            seen = cv2.remap(
                light, source_px, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
            )
            mean = cv2.addWeighted(mean, tap / (tap + 1), seen, 1 / (tap + 1), 0) if tap else seen
        return np.asarray(cv2.cvtColor(mean, cv2.COLOR_RGBA2RGB))


def _compressed(image: Pixels, quality: int | None) -> Pixels:
    if quality is None:
        return image
    _, jpeg = cv2.imencode(
        ".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), (cv2.IMWRITE_JPEG_QUALITY, quality)
    )
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB))


@lru_cache(maxsize=4)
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
    return (
        pinhole,
        (rays * focal_px + centre_px).astype(np.float32),
        falloff.astype(np.float32).repeat(3, axis=1),
    )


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
def _read_out(
    counts: NDArray[np.uint16],
    falloff: Floats,
    sensor: Floats,
    normals: Floats,
    row_starts: NDArray[np.int64],
    tone_curve: Pixels,
) -> Pixels:
    """`sensor` is the electrons for a count, the read noise, and the electrons that make white."""
    image, tones = np.empty(counts.shape, np.uint8), np.empty(counts.shape[1], np.uint16)
    electrons_per_count, read_variance = sensor[0], sensor[1] * sensor[1]
    zero, half, last_tone = np.float32(0), np.float32(0.5), np.float32(_TONES - 1)
    tones_per_e = last_tone / sensor[2]
    for row in range(len(counts)):
        line, shade, noise, out = counts[row], falloff[row], normals[row_starts[row] :], image[row]
        for i in range(len(tones)):
            electrons = np.float32(line[i]) * shade[i] * electrons_per_count
            # Shot noise is Poisson; with the read noise added, a Gaussian of that variance serves.
            counted = electrons + np.sqrt(electrons + read_variance) * noise[i]
            tones[i] = np.uint16(min(max(counted * tones_per_e + half, zero), last_tone))
        for i in range(len(tones)):
            out[i] = tone_curve[tones[i]]
    return image
