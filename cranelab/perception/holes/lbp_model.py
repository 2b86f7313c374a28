"""A trained LBP/AdaBoost classifier, and its file: plain NumPy arrays, never a pickle."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cranelab.core.units import Floats
from cranelab.perception.holes.lbp import VOTES, WINDOW_PX
from cranelab.perception.model_files import Manifest, read_arrays, write_arrays

MANIFEST = Manifest("holes", "lbp")


@dataclass(frozen=True, slots=True, kw_only=True)
class LbpModel:
    """One row for each weak classifier."""

    regions: NDArray[np.int64]  # its sub-region of the window: left, top, width, height
    weights: Floats  # of each of the 256 codes; their sum over the region picks a vote
    votes: Floats
    floors: Floats  # a window whose score so far is under this is dropped
    threshold: float = 0.0  # a detection's least score, unless the aperture fit will check it

    def save(self, path: Path) -> None:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        write_arrays(path, MANIFEST, arrays)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "LbpModel":
        return cls(
            regions=arrays["regions"].astype(np.int64),
            weights=arrays["weights"].astype(np.float32),
            votes=arrays["votes"].astype(np.float32),
            floors=arrays["floors"].astype(np.float32),
            threshold=float(arrays["threshold"]),
        )

    @classmethod
    def load(cls, path: Path) -> "LbpModel":
        return read_arrays(path, MANIFEST, cls.from_arrays, cls._is_sound)

    def _is_sound(self) -> bool:
        """The compiled scan checks no bounds, so this must."""
        count, numbers = self.floors.size, (self.weights, self.votes, self.floors)
        shapes = [array.shape for array in (self.regions, *numbers)]
        return bool(
            count > 0
            and np.isfinite(self.threshold)
            and shapes == [(count, 4), (count, 256), (count, VOTES), (count,)]
            and all(np.isfinite(array).all() for array in numbers)
            and ((self.regions >= 0) & (self.regions <= WINDOW_PX)).all()
            and (self.regions[:, :2] + self.regions[:, 2:] <= WINDOW_PX).all()
        )
