"""What the person detector learns from, and the part of it that is kept back."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import TypeVar

import numpy as np

from cranelab.core.errors import InputError
from cranelab.core.seeds import stream
from cranelab.core.units import Pixels
from cranelab.learning.images import image_paths, read_image
from cranelab.learning.labels import LabelledImage
from cranelab.perception.people.hog import WINDOW_HEIGHT_PX, WINDOW_WIDTH_PX

_KEPT_BACK, _MAX_KEPT_BACK = 0.1, 300  # of each kind
_RUNS = 50

Item = TypeVar("Item")


@dataclass(frozen=True, slots=True, kw_only=True)
class Sources:
    images: list[LabelledImage]  # those without people too
    person_crops: list[Path]
    other_crops: list[Path]

    @property
    def paths(self) -> list[Path]:
        return [*(image.path for image in self.images), *self.person_crops, *self.other_crops]

    @property
    def people(self) -> int:
        labels = (label for image in self.images for label in image.labels)
        return len(self.person_crops) + sum(not label.ignore for label in labels)

    def split(self, seed: int) -> tuple["Sources", "Sources"]:
        """To learn from, and to keep back. Scenes and runs of names are never parted."""
        folders: dict[Path, list[LabelledImage]] = {}
        for image in self.images:
            folders.setdefault(image.path.parent, []).append(image)
        images = [
            _split(sorted(its, key=lambda image: image.path), lambda image: image.scene, seed)
            for its in folders.values()
        ]
        # INRIA's crops of one photograph differ in their last letter.
        people = _split(self.person_crops, lambda path: path.stem[:-1], seed)
        others = _split(self.other_crops, lambda path: None, seed)
        first, second = (
            Sources(
                images=[image for sides in images for image in sides[side]],
                person_crops=people[side],
                other_crops=others[side],
            )
            for side in (0, 1)
        )
        return first, second


def crop_paths(folder: Path) -> tuple[list[Path], list[Path]]:
    """With a person, and without."""
    people = image_paths(folder / "pos") if (folder / "pos").is_dir() else []
    if not people:
        raise InputError(f"{folder}: needs a folder pos/ of crops of people, and may have neg/")
    return people, image_paths(folder / "neg") if (folder / "neg").is_dir() else []


def read_crop(path: Path) -> Pixels:
    crop = read_image(path)
    if crop.shape[:2] != (WINDOW_HEIGHT_PX, WINDOW_WIDTH_PX):
        raise InputError(
            f"{path}: a crop is {WINDOW_WIDTH_PX}×{WINDOW_HEIGHT_PX} px,"
            f" not {crop.shape[1]}×{crop.shape[0]} px"
        )
    return crop


def _split(
    items: Sequence[Item], family: Callable[[Item], str | None], seed: int
) -> tuple[list[Item], list[Item]]:
    """Items of no family go by runs, since neighbouring photographs are often alike."""
    keys = [family(item) or str(place * _RUNS // len(items)) for place, item in enumerate(items)]
    names, groups, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    order = stream(seed, "split").permutation(len(names))
    wanted = min(math.ceil(_KEPT_BACK * len(items)), _MAX_KEPT_BACK)
    count = min(int(np.searchsorted(np.cumsum(sizes[order]), wanted)) + 1, len(names) - 1)
    back = np.isin(groups, order[:count])
    return list(compress(items, ~back)), list(compress(items, back))
