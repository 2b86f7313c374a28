"""Whether a camera's frames can be believed, from the pixels alone."""

import cv2
import numpy as np

from cranelab.core.signals import Health
from cranelab.core.units import Floats, Pixels

_BLOCK_PX = 16
_FAINTEST_DETAIL = 1.5  # grey levels
_NOISE_SIGMAS = 4.0
_CODEC_LEVELS = 3.0  # the most that compression changes a block by
_PLAIN_ZOOM, _ROPE_BOUNCE_M = 0.03, 0.02


def health(grey: Pixels, previous: Pixels | None) -> Health:
    if not _has_detail(grey):
        return Health.BLIND
    # A live sensor's noise never repeats, however still the scene.
    return Health.FROZEN if previous is not None and np.array_equal(grey, previous) else Health.OK


class Parallax:
    """A picture must change as the spreader is hoisted. One that was frozen before its encoder
    never repeats exactly, so `health` would pass it.
    """

    def __init__(self) -> None:
        self._anchor: tuple[Floats, float] | None = None

    def is_frozen(self, grey: Pixels, range_m: float) -> bool:
        """`range_m` is from the camera to the roofs."""
        blocks = _blocks(grey)
        if self._anchor is None or np.abs(blocks - self._anchor[0]).max() > _CODEC_LEVELS:
            self._anchor = blocks, range_m
        return abs(range_m - self._anchor[1]) > _PLAIN_ZOOM * range_m + _ROPE_BOUNCE_M


def _blocks(grey: Pixels) -> Floats:
    rows, columns = (size_px // _BLOCK_PX for size_px in grey.shape)
    whole = grey[: rows * _BLOCK_PX, : columns * _BLOCK_PX]
    return np.asarray(cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA), np.float32)


def _has_detail(grey: Pixels) -> bool:
    """Auto-exposure turns a covered lens grey, so brightness says nothing. Structure does."""
    blocks = _blocks(grey)
    # Against the mean of its neighbours, so that vignetting cancels.
    detail = np.abs(cv2.Laplacian(blocks, -1)[1:-1, 1:-1]).ravel() / 4
    noise = (
        cv2.norm(grey[::_BLOCK_PX, 1:], grey[::_BLOCK_PX, :-1], cv2.NORM_L1)
        / grey[::_BLOCK_PX].size
    )
    floor = _FAINTEST_DETAIL + _NOISE_SIGMAS * noise / _BLOCK_PX
    return bool(np.count_nonzero(detail > floor) > 0.02 * detail.size)
