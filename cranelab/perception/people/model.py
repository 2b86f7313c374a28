"""A trained person classifier, and its file: plain NumPy arrays, never a pickle."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cranelab.perception.model_files import Manifest, read_arrays, write_arrays
from cranelab.perception.people.cascade import TESTS, Cascade
from cranelab.perception.people.cues import FEATURES
from cranelab.perception.people.forest import NODES, Forest
from cranelab.perception.people.hog import HOG_VALUES
from cranelab.perception.people.linear import Linear

MANIFEST = Manifest("people", "hog")

_PARTS: dict[str, Any] = {"cascade": Cascade, "svm": Linear, "forest": Forest, "box": Linear}
_NUMBERS = ("svm_floor", "svm_share", "forest_share", "threshold")
_MAX_MAGNITUDE = 1e4  # so that no sum overflows


@dataclass(frozen=True, slots=True, kw_only=True)
class PeopleModel:
    cascade: Cascade
    svm: Linear  # one output for each posture: upright, and perhaps crouching
    svm_floor: float  # a window whose best output is lower is dropped
    forest: Forest
    svm_share: float  # a window's score is this times that output,
    forest_share: float  # plus this times the forest's log odds
    box: Linear  # for each posture: the body's x, y, log height and log width, in 96 px
    threshold: float  # a detection's least score

    def as_arrays(self) -> dict[str, NDArray[Any]]:
        arrays = {name: np.array(float(getattr(self, name))) for name in _NUMBERS}
        for part in _PARTS:
            arrays |= {f"{part}_{key}": it for key, it in getattr(self, part)._asdict().items()}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "PeopleModel":
        parts: dict[str, Any] = {
            part: kind(*(np.ascontiguousarray(arrays[f"{part}_{key}"]) for key in kind._fields))
            for part, kind in _PARTS.items()
        }
        parts.update({name: float(arrays[name]) for name in _NUMBERS})
        return cls(**parts)

    def save(self, path: Path) -> None:
        write_arrays(path, MANIFEST, self.as_arrays())

    @classmethod
    def load(cls, path: Path) -> "PeopleModel":
        return read_arrays(path, MANIFEST, cls.from_arrays, cls._is_sound)

    def _is_sound(self) -> bool:
        """The compiled scan checks no bounds, so this must."""
        cascade, forest = self.cascade, self.forest
        trees, stages, more_trees = len(cascade.votes), len(cascade.floors), len(forest.votes)
        postures = len(self.svm.biases)
        layouts: list[tuple[NDArray[Any], type, tuple[int, ...]]] = [
            (cascade.features, np.uint16, (trees, TESTS)),
            (cascade.splits, np.uint8, (trees, TESTS)),
            (cascade.votes, np.int16, (trees, 2**TESTS)),
            (cascade.stage_ends, np.uint16, (stages,)),
            (cascade.floors, np.int16, (stages,)),
            (forest.features, np.uint16, (more_trees, NODES)),
            (forest.splits, np.uint8, (more_trees, NODES)),
            (forest.votes, np.float32, (more_trees, NODES + 1)),
            (self.svm.weights, np.float32, (postures, HOG_VALUES)),
            (self.svm.biases, np.float32, (postures,)),
            (self.box.weights, np.float32, (4 * postures, HOG_VALUES)),
            (self.box.biases, np.float32, (4 * postures,)),
        ]
        numbers = [forest.votes, *self.svm, *self.box, *(getattr(self, key) for key in _NUMBERS)]
        return bool(
            all(array.dtype == kind and array.shape == shape for array, kind, shape in layouts)
            and all((np.abs(number) <= _MAX_MAGNITUDE).all() for number in numbers)
            and stages > 0
            and postures in (1, 2)
            and (np.diff(cascade.stage_ends.astype(int), prepend=0) > 0).all()
            and cascade.stage_ends[-1] == trees
            and np.abs(cascade.votes.astype(int)).max(axis=1).sum() <= np.iinfo(np.int16).max
            and (cascade.features < HOG_VALUES).all()
            and (forest.features < FEATURES).all()
        )
