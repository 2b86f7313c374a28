"""Whether a camera's frames can be believed, from the pixels alone."""

import math

import cv2
import numpy as np

from cranelab.core.signals import Health
from cranelab.core.units import Floats, Pixels, Vec2

CAPTION_SHARE = 0.1  # of the picture's height: a line of drawn text, such as a clock
_BLOCK_PX = 16
_MIN_DETAIL = 1.5  # grey levels
_NOISE_SIGMAS = 4.0
_CODEC_LEVELS = 3.0  # the most that compression changes a block by
_MAX_UNSEEN_ZOOM, _ROPE_BOUNCE_M = 0.03, 0.02
# The most that the trolley goes over a spreader that stands to within a pixel: any further, and the
# ropes' pull would have moved it.
_MAX_UNSEEN_TRAVEL_M = 0.15


def health(grey: Pixels, previous: Pixels | None) -> Health:
    if not _has_detail(grey):
        return Health.BLIND
    # A live sensor's noise never repeats, however still the scene.
    return Health.FROZEN if previous is not None and np.array_equal(grey, previous) else Health.OK


class Parallax:
    """A picture must change as the crane moves. One that was frozen before its encoder never
    repeats exactly, so `health` would pass it.
    """

    def __init__(self) -> None:
        self._anchor: tuple[Floats, float, Vec2] | None = None

    def is_frozen(self, grey: Pixels, range_m: float, trolley_m: Vec2) -> bool:
        """`range_m` is from the camera to the roofs. `trolley_m` is x and y, by the encoders."""
        blocks = _blocks(grey)
        if self._anchor is None or _has_changed(blocks, self._anchor[0]):
            self._anchor = blocks, range_m, trolley_m
        _, was_m, stood_m = self._anchor
        is_hoisted = abs(range_m - was_m) > _MAX_UNSEEN_ZOOM * range_m + _ROPE_BOUNCE_M
        return is_hoisted or math.dist(trolley_m, stood_m) > _MAX_UNSEEN_TRAVEL_M


def _has_changed(blocks: Floats, before: Floats) -> bool:
    """In more than one line of text."""
    [rows] = np.nonzero((np.abs(blocks - before) > _CODEC_LEVELS).any(axis=1))
    return bool(rows.size and rows[-1] - rows[0] > CAPTION_SHARE * len(blocks))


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
    floor = _MIN_DETAIL + _NOISE_SIGMAS * noise / _BLOCK_PX
    return bool(np.count_nonzero(detail > floor) > 0.02 * detail.size)
