"""Proof that a compressed stream of a still scene is live: sensor noise, or a flashing beacon.

Change alone proves nothing. An encoder at a constant bit rate goes on refining a frozen picture,
and a camera may draw a running clock into it.
"""

import math
import re
from collections import deque
from typing import Any

import av
import numpy as np

from cranelab.core.signals import Health
from cranelab.core.units import Floats, Pixels, Vec2
from cranelab.core.zones import max_unproven_s
from cranelab.hil.pictures import upright

_BLOCK_PX, _EVERY_NTH_BLOCK = 16, 3
# Fresh noise comes and goes, so one step from frame to frame correlates with the next by -1/2.
# An encoder's refinement keeps its direction (0 or more), and its flicker reverses exactly (-1).
# A drifting exposure keeps its direction too. It is not taken out, since a frozen picture under a
# drifting gain would then pass.
_NOISE_CORRELATIONS = (-0.75, -0.25)
_MIN_STEP_LEVELS2 = 0.2  # mean square: any less is a few pixels' rounding
# A frozen stream of x264 shows such blocks in bursts, as its quantiser changes: 22% of them in one
# frame, but under 10% in each of three running.
_MIN_NOISY_SHARE, _NOISY_FRAMES = 0.25, 3
_BEACON_RADIUS_PX = 2
_BEACON_STEP_LEVELS = 48  # well over what a coarse key frame changes
_JPEG_TABLES = re.compile(rb"\xff\xdb.{67}", re.DOTALL)


class Liveness:
    def __init__(self, beacon: Vec2 | None, rate_hz: float) -> None:
        """`beacon` is the lamp's place, as shares of the picture's width and height.

        `rate_hz` is that at which frames are searched. The stream's own may be higher.
        """
        self._beacon, self._beacon_level = beacon, math.nan
        self._max_unproven_s = max_unproven_s(1 / rate_hz)
        self._recent: deque[Floats] = deque(maxlen=3)
        self._noisy_frames = 0  # in a row, of those that could be compared
        self.noise_s = self.beacon_s = -math.inf  # the capture times of the latest proofs

    def judge(self, captured_s: float, frame: av.VideoFrame, *, is_coded_afresh: bool) -> Health:
        """Give it every frame. One that `is_coded_afresh` has new coding errors throughout."""
        grey = upright(np.asarray(frame.to_ndarray(format="gray"), np.uint8), frame)
        sample = _sample(grey).astype(np.float32)
        is_resized = self._recent and self._recent[-1].shape != sample.shape
        if is_coded_afresh or frame.is_corrupt or is_resized:
            self._recent.clear()
        self._recent.append(sample)
        if len(self._recent) == 3:
            is_noisy = _noisy_share(*self._recent) >= _MIN_NOISY_SHARE
            self._noisy_frames = self._noisy_frames + 1 if is_noisy else 0
            self.noise_s = captured_s if self._noisy_frames >= _NOISY_FRAMES else self.noise_s
        if self._beacon and not frame.is_corrupt:
            level = _level_at(grey, self._beacon)
            if abs(level - self._beacon_level) >= _BEACON_STEP_LEVELS:
                self.beacon_s, self._beacon_level = captured_s, level
            elif math.isnan(self._beacon_level):
                self._beacon_level = level
        is_live = captured_s - max(self.noise_s, self.beacon_s) <= self._max_unproven_s
        return Health.OK if is_live else Health.UNPROVEN


class Coding:
    """Which frames of a stream are coded afresh, so that they would differ even if it froze."""

    def __init__(self, codec: str) -> None:
        self._codec = codec
        self._tables: list[bytes] = []

    def is_afresh(self, packet: "av.Packet[Any]", frame: av.VideoFrame) -> bool:
        if self._codec != "mjpeg":
            return frame.key_frame and self._codec != "rawvideo"
        before, self._tables = self._tables, _JPEG_TABLES.findall(bytes(packet))
        return self._tables != before


def _sample(grey: Pixels) -> Pixels:
    rows, columns = (size_px // _BLOCK_PX for size_px in grey.shape)
    whole = grey[: rows * _BLOCK_PX, : columns * _BLOCK_PX]
    return whole.reshape(rows, _BLOCK_PX, columns, _BLOCK_PX)[:, :, ::_EVERY_NTH_BLOCK]


def _noisy_share(first: Floats, second: Floats, third: Floats) -> float:
    def mean_product(a: Floats, b: Floats) -> Floats:
        return np.einsum("riCj,riCj->rC", a, b) / _BLOCK_PX**2

    before, after = second - first, third - second
    before2, after2 = mean_product(before, before), mean_product(after, after)
    correlation = mean_product(before, after) / np.sqrt(before2 * after2 + 1e-9)
    low, high = _NOISE_CORRELATIONS
    is_noise = (low < correlation) & (correlation < high)
    return float(np.mean(is_noise & (np.minimum(before2, after2) > _MIN_STEP_LEVELS2)))


def _level_at(grey: Pixels, place: Vec2) -> float:
    x_px, y_px = round(place[0] * grey.shape[1]), round(place[1] * grey.shape[0])
    left, top = max(x_px - _BEACON_RADIUS_PX, 0), max(y_px - _BEACON_RADIUS_PX, 0)
    return float(
        grey[top : y_px + _BEACON_RADIUS_PX + 1, left : x_px + _BEACON_RADIUS_PX + 1].mean()
    )
