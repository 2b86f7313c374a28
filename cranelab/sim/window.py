"""What lies on a camera's window, and the light that scatters in it: drops, dirt and glare.

All of it is far out of focus, so it is worked out on a coarse grid.
"""

import cv2
import numba
import numpy as np
from numpy.typing import NDArray

from cranelab.core.units import Floats

_COARSE_PX = 4
_DIRT_COLOUR = np.array((1.0, 0.82, 0.58))


class Window:
    def __init__(
        self,
        size_px: tuple[int, int],
        *,
        drops: int,
        dirt: float,
        glare: float,
        rng: np.random.Generator,
    ) -> None:
        self._size_px = size_px
        self._coarse_px = width, height = size_px[0] // _COARSE_PX, size_px[1] // _COARSE_PX
        places = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
        source, wet = places.copy(), np.zeros((height, width))
        for _ in range(drops):
            radii = width * rng.uniform(0.015, 0.05) * rng.uniform(0.8, 1.25, 2)
            away = places - rng.random(2) * (width, height)
            cover = np.clip(3 * (1 - np.linalg.norm(away / radii, axis=2)), 0, 1)
            source -= 2.5 * away * (cover > 0)[..., None]  # a drop shows the scene turned and small
            wet = np.maximum(wet, 0.85 * cover)
        blotches = sum(
            cv2.resize(
                rng.standard_normal((cells, cells)), (width, height), interpolation=cv2.INTER_CUBIC
            )
            for cells in (5, 13, 40)
        )
        soiled = dirt * np.clip(0.15 + 0.3 * (blotches - 1.2 * (1 - dirt)), 0.05, 0.9)
        flare = np.exp(
            -np.linalg.norm(places / width - rng.random(2) * (1, height / width), axis=2) / 0.22
        )
        self._source = source
        # What is left of the sharp picture, of the picture blurred, and the stray light added.
        self._clear = cv2.resize(((1 - wet) * (1 - soiled)).astype(np.float32), size_px)
        self._hazy = (
            wet[..., None] + 0.55 * ((1 - wet) * soiled)[..., None] * _DIRT_COLOUR + 0.12 * glare
        ).astype(np.float32)
        self._stray = (glare * (0.1 + 2.2 * flare))[..., None].astype(np.float32)

    def look_through(self, counts: NDArray[np.uint16]) -> None:
        """In place, on linear RGB."""
        coarse = cv2.resize(counts, self._coarse_px).astype(np.float32)
        blurred = cv2.remap(
            cv2.blur(coarse, (7, 7)),
            self._source,
            None,
            cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REFLECT,
        )
        added = self._hazy * blurred + self._stray * np.float32(coarse.mean())
        _blend(counts, np.asarray(self._clear), np.asarray(cv2.resize(added, self._size_px)))


@numba.njit(cache=True, nogil=True, fastmath=True)
def _blend(counts: NDArray[np.uint16], clear: Floats, added: Floats) -> None:
    for row in range(counts.shape[0]):
        for column in range(counts.shape[1]):
            for channel in range(3):
                kept = clear[row, column] * np.float32(counts[row, column, channel])
                counts[row, column, channel] = min(
                    kept + added[row, column, channel], np.float32(65535)
                )
