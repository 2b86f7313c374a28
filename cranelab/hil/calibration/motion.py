"""What the fits are given of a recording: the crane's motion, and where the holes were seen."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from cranelab.core.units import GRAVITY_MPS2, Floats


@dataclass(frozen=True, slots=True, kw_only=True)
class _Rows:
    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def __getitem__(self, rows: slice | NDArray[Any]) -> Self:
        return type(self)(**{one.name: getattr(self, one.name)[rows] for one in fields(self)})


@dataclass(frozen=True, slots=True, kw_only=True)
class Motion(_Rows):
    """One row for each reading of the drives."""

    time_s: Floats
    drives: Floats  # trolley m, gantry m, skew rad
    rope_m: Floats
    payout_mps: Floats
    height_m: Floats  # of the feet above the target
    pins: NDArray[np.int_]  # how many say landed
    locks_open: NDArray[np.bool_]
    wind_mps: Floats

    def sway_radps(self, longer_m: float = 0.0) -> Floats:
        """A hoist that speeds up downward takes that much of the weight off the ropes."""
        gravity_mps2 = GRAVITY_MPS2 - np.gradient(self.payout_mps, self.time_s)
        return np.sqrt(np.maximum(gravity_mps2, 0) / np.maximum(self.rope_m + longer_m, 0.5))

    def at(self, time_s: Floats, values: Floats) -> Floats:
        return np.interp(time_s, self.time_s, values)


@dataclass(frozen=True, slots=True, kw_only=True)
class Sightings(_Rows):
    """One row for each hole in each of a camera's frames, in order of time."""

    time_s: Floats
    pixels: Floats
    tilt_rad: Floats  # the spreader's, about its x and y
