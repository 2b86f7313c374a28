"""Wind at the load: a mean, and gusts with the Kaimal spectrum."""

import math
from functools import lru_cache

import numpy as np

from cranelab.core.seeds import stream
from cranelab.core.units import Floats, Vec2

# 1.7 times the length scale of EN 1991-1-4, at 10 m over open land.
KAIMAL_LENGTH_M = 1.7 * 63
ACROSS_SHARE = 0.8
_BAND_EDGES_HZ = np.geomspace(1e-4, 3.0, 513)
_SAMPLE_S = 0.1


class Wind:
    """Turbulent wind as a sum of sinusoids, so that a short run is a cut from a long one."""

    def __init__(self, mean_mps: float, from_rad: float, turbulence: float, seed: int) -> None:
        """`from_rad` is a bearing: 0 blows from +y, and a quarter turn from +x."""
        rng = stream(seed, "gusts")
        along = np.array([-math.sin(from_rad), -math.cos(from_rad)])
        self.mean_mps: Vec2 = (float(mean_mps * along[0]), float(mean_mps * along[1]))
        # The spectrum integrates to this share of the variance above each frequency.
        share_above = (1 + 6 * _BAND_EDGES_HZ * KAIMAL_LENGTH_M / max(mean_mps, 0.1)) ** (-2 / 3)
        self._amplitude_mps = turbulence * mean_mps * np.sqrt(-2 * np.diff(share_above))
        shape = (2, len(self._amplitude_mps))
        self._radps = 2 * np.pi * rng.uniform(_BAND_EDGES_HZ[:-1], _BAND_EDGES_HZ[1:], shape)
        self._phase_rad = rng.uniform(0, 2 * np.pi, shape)
        self._to_world = np.column_stack((along, ACROSS_SHARE * np.array([-along[1], along[0]])))
        self._along = (float(along[0]), float(along[1]))
        self._gusts: list[tuple[float, float, float]] = []
        self._sample = lru_cache(maxsize=2)(self._sample_mps)

    def add_gust(self, start_s: float, for_s: float, peak_mps: float) -> None:
        """One wave of 1 − cos, along the mean wind."""
        self._gusts.append((start_s, for_s, peak_mps))

    def become(self, other: "Wind") -> None:
        """Take its mean and its turbulence. The single gusts that were added go on."""
        self.mean_mps, self._amplitude_mps = other.mean_mps, other._amplitude_mps
        self._sample.cache_clear()

    def velocity_mps(self, time_s: float) -> Vec2:
        index, share = divmod(time_s / _SAMPLE_S, 1)
        (x0, y0), (x1, y1) = self._sample(index), self._sample(index + 1)
        more_mps = sum(
            peak_mps * math.sin(math.pi * (time_s - start_s) / for_s) ** 2
            for start_s, for_s, peak_mps in self._gusts
            if 0 < time_s - start_s < for_s
        )
        x_mps, y_mps = x0 + share * (x1 - x0), y0 + share * (y1 - y0)
        return x_mps + more_mps * self._along[0], y_mps + more_mps * self._along[1]

    def _sample_mps(self, index: float) -> Vec2:
        if self.mean_mps == (0.0, 0.0):  # calm air has no turbulence
            return self.mean_mps
        gust_mps = np.cos(self._radps * index * _SAMPLE_S + self._phase_rad) @ self._amplitude_mps
        x_mps, y_mps = (self._to_world @ gust_mps).tolist()
        return self.mean_mps[0] + x_mps, self.mean_mps[1] + y_mps


class MeasuredWind(Wind):
    """Wind interpolated linearly from a record, with no turbulence added."""

    def __init__(self, times_s: Floats, speeds_mps: Floats, from_rad: Floats) -> None:
        super().__init__(float(speeds_mps[0]), float(from_rad[0]), 0.0, 0)
        self._times_s = times_s
        self._record_mps = -speeds_mps * np.array((np.sin(from_rad), np.cos(from_rad)))

    def _sample_mps(self, index: float) -> Vec2:
        time_s = index * _SAMPLE_S
        row = int(np.searchsorted(self._times_s, time_s))
        near = slice(max(row - 1, 0), row + 1)
        x_mps, y_mps = (
            np.interp(time_s, self._times_s[near], own[near]) for own in self._record_mps
        )
        return float(x_mps), float(y_mps)
