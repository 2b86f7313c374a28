"""Whether a zone camera can make out the far ground, and not only what is under its pole.

Whatever shows above a watched place is at least as far away as that place. Fog leaves it no more
contrast than it would leave a person there, so contrast that is seen proves that they would be.
"""

import cv2
import numpy as np

from cranelab.core.camera import ZoneCamera
from cranelab.core.units import Floats, Pixels

MIN_CONTRAST = 0.13  # in linear light
_MIN_SHARE = 0.85  # of the probes; a plain truck may be passing in front of the rest
_NOISE_SIGMAS = 2.5  # of one pixel: a person with less contrast than this is lost in the grain
_SHRINK = 4
_SAMPLES = 40
_LINEAR = (np.arange(256, dtype=np.float32) / 255) ** 2.2


class Visibility:
    def __init__(self, camera: ZoneCamera, probes_m: Floats) -> None:
        # Up to the horizon, so that the fog's own brightness is in each column beside the ground's.
        rises_m = np.outer(np.linspace(0, 1.05, _SAMPLES), (0, 0, camera.position_m[2]))
        pixels = camera.to_pixels((probes_m[:, None] + rises_m).reshape(-1, 3))
        places_px = np.nan_to_num((pixels + 0.5) / _SHRINK - 0.5).astype(np.float32)
        self._columns_px = places_px.reshape(-1, _SAMPLES, 2)

    def reaches(self, image: Pixels) -> bool:
        contrasts = self.contrasts(image)
        return not contrasts.size or float(np.mean(contrasts >= MIN_CONTRAST)) >= _MIN_SHARE

    def contrasts(self, image: Pixels) -> Floats:
        """Above each probe; 0 where it is drowned in noise."""
        if not self._columns_px.size:
            return np.zeros(0)
        small = cv2.resize(
            image, None, fx=1 / _SHRINK, fy=1 / _SHRINK, interpolation=cv2.INTER_AREA
        )
        columns = cv2.remap(
            small, self._columns_px, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE
        )
        # Not the very extremes, which may be a raindrop.
        ranked = np.sort(np.asarray(columns, np.uint8), axis=1)
        dark, bright = ranked[:, 2], ranked[:, -3]
        rows = image[::16, :, 1].astype(np.int16)
        noise = 1.05 * np.median(np.abs(np.diff(rows)))  # from the median step between neighbours
        contrasts = 1 - _LINEAR[dark] / np.maximum(_LINEAR[bright], 1e-6)
        return (contrasts * (bright - dark > _NOISE_SIGMAS * noise)).max(axis=1)
