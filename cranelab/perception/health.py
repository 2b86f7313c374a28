"""Whether a camera's frames can be believed, from the pixels alone."""

import cv2
import numpy as np

from cranelab.core.signals import Health
from cranelab.core.units import Pixels

_BLOCK_PX = 16
_FAINTEST_DETAIL = 1.5  # grey levels
_NOISE_SIGMAS = 4.0


def health(grey: Pixels, previous: Pixels | None) -> Health:
    if not _has_detail(grey):
        return Health.BLIND
    # A live sensor's noise never repeats, however still the scene.
    return Health.FROZEN if previous is not None and np.array_equal(grey, previous) else Health.OK


def _has_detail(grey: Pixels) -> bool:
    """Auto-exposure turns a covered lens grey, so brightness says nothing. Structure does."""
    rows, columns = (size_px // _BLOCK_PX for size_px in grey.shape)
    whole = grey[: rows * _BLOCK_PX, : columns * _BLOCK_PX]
    blocks = np.asarray(
        cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA), np.float32
    )
    # Against the mean of its neighbours, so that vignetting cancels.
    detail = np.abs(cv2.Laplacian(blocks, -1)[1:-1, 1:-1]).ravel() / 4
    noise = (
        cv2.norm(grey[::_BLOCK_PX, 1:], grey[::_BLOCK_PX, :-1], cv2.NORM_L1)
        / grey[::_BLOCK_PX].size
    )
    floor = _FAINTEST_DETAIL + _NOISE_SIGMAS * noise / _BLOCK_PX
    return bool(np.count_nonzero(detail > floor) > 0.02 * detail.size)
