"""Passes over the sources: one to cut the first windows, and one for each round of mining."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from cranelab.core.units import Pixels
from cranelab.learning.checkpoints import Arrays
from cranelab.learning.labels import LabelledImage
from cranelab.learning.people import pictures, windows
from cranelab.learning.people.mining import HardNegativeMiner
from cranelab.learning.people.pictures import Picture
from cranelab.learning.people.sources import Sources, read_crop
from cranelab.perception.people.cues import FEATURES
from cranelab.perception.people.hog import BLOCK_COLUMNS, BLOCK_ROWS, HOG_VALUES, hog_blocks
from cranelab.perception.people.model import PeopleModel
from cranelab.perception.people.pyramid import Octaves, levels, whole_frame

_UPRIGHT_SHARE = 0.5  # of a calibrated camera's frames, seen as the ground scan sees them
_NEGATIVE_SHARES = np.array((0.4, 0.45, 0.15))  # calibrated frames, photographs and crops
_MAX_COPIES = 40  # of one person
_CROUCH_COPIES = 2.0  # few people crouch
_LOOSE_SHARE, _LOOSENESS = 0.3, 2.0  # boxes are also corrected in windows a whole step off
_FIRST_ARRAYS = ("positives", "crouching", "negatives", "loose", "changes", "loose_crouching")
_MAX_ORDINARY = 400  # photographs
_PHOTOGRAPH_SCANS, _MAX_ALTERATIONS = 1400, 6  # in a whole pass: few photographs are used again

OnProgress = Callable[[int, int], None]


class Sampler:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    def first_windows(
        self, positives: int, negatives: int, rng: np.random.Generator, progress: OnProgress
    ) -> Arrays:
        sources = self._sources
        frames = [image for image in sources.images if image.camera]
        in_frames = Sources(images=frames, person_crops=[], other_crops=[]).people
        # Frames are plentiful, and must not drown the photographs.
        people = {True: in_frames, False: sources.people - in_frames}
        each, total = positives / (2 if all(people.values()) else 1), len(sources.paths)
        cut: dict[str, list[Any]] = {name: [] for name in _FIRST_ARRAYS}
        for done, (picture, is_frame, negative_share) in enumerate(self._pictures(rng), 1):
            octaves = Octaves(picture.image)
            for label in (label for label in picture.labels if not label.ignore):
                copies = min(each / people[is_frame], _MAX_COPIES)
                copies *= _CROUCH_COPIES if label.crouching else 1
                for _ in range(_about(copies, rng)):
                    cut["positives"].append(windows.positive(octaves, label, rng)[0])
                    cut["crouching"].append(label.crouching)
                for _ in range(_about(_LOOSE_SHARE * copies, rng)):
                    loose, changes = windows.positive(octaves, label, rng, looseness=_LOOSENESS)
                    cut["loose"].append(loose[:HOG_VALUES])
                    cut["changes"].append(changes)
                    cut["loose_crouching"].append(label.crouching)
                if not label.crouching:
                    cut["negatives"].append(windows.limb(octaves, label, rng))
            count = _about(negative_share * negatives, rng)
            cut["negatives"] += windows.random_negatives(picture, octaves, count, rng)
            progress(done, total)
        return {name: np.array(rows) for name, rows in cut.items()}

    def ordinary(self, most: int, rng: np.random.Generator) -> Arrays:
        """HOG values of windows at random in photographs without people.

        The cascade's last stages see few of any set, so it needs far more than are worth cutting.
        """
        empty = [image for image in self._sources.images if not (image.camera or image.labels)]
        empty = [empty[index] for index in _some(len(empty), min(len(empty), _MAX_ORDINARY), rng)]
        found = []
        for labelled in empty:
            image = pictures.altered(pictures.as_taken(labelled), rng).image
            octaves, wanted = Octaves(image), levels(image, whole_frame(image), 1.3)
            roots = np.sqrt([level.wanted.size for level in wanted])  # to favour the sharper ones
            for level, root in zip(wanted, roots, strict=True):
                vectors = hog_blocks(octaves.pixels(level)).vectors
                count = min(int(most / len(empty) * root / roots.sum()), level.wanted.size // 4)
                found += [
                    vectors[row : row + BLOCK_ROWS, column : column + BLOCK_COLUMNS].flatten()
                    for row, column in rng.integers(level.wanted.shape, size=(count, 2))
                ]
        return {"windows": np.array(found, np.uint8).reshape(-1, HOG_VALUES)}

    def mined(
        self,
        model: PeopleModel,
        most: int,
        share: float,
        rng: np.random.Generator,
        progress: OnProgress,
    ) -> Arrays:
        """From `share` of the pictures. Calibrated frames cannot crowd out the photographs."""
        frames = [image for image in self._sources.images if image.camera]
        photographs = [image for image in self._sources.images if not image.camera]
        crops = [*self._other_crops, *(crop[::-1] for crop in self._person_crops[::4])]
        stills: list[LabelledImage | Picture] = [*photographs, *pictures.mosaics(crops, rng)]
        scans = min(max(_PHOTOGRAPH_SCANS, len(stills)), _MAX_ALTERATIONS * len(stills))
        chosen = (
            _some(len(frames), share * len(frames), rng),
            _some(len(stills), share * scans, rng),
        )
        each = most // max(bool(frames) + bool(stills), 1)
        in_frames, in_stills = (
            HardNegativeMiner(model, each, rng),
            HardNegativeMiner(model, each, rng),
        )
        total = sum(map(len, chosen))
        for done, index in enumerate(chosen[0], 1):
            in_frames.search(self._seen(frames[index], rng))
            progress(done, total)
        for done, index in enumerate(chosen[1], len(chosen[0]) + 1):
            still = stills[index]
            picture = still if isinstance(still, Picture) else pictures.as_taken(still)
            in_stills.search(pictures.altered(picture, rng))
            progress(done, total)
        found = np.array(in_frames.windows + in_stills.windows, np.uint8)
        return {"windows": found.reshape(-1, FEATURES)}

    @cached_property
    def _person_crops(self) -> list[Pixels]:
        return list(map(read_crop, self._sources.person_crops))

    @cached_property
    def _other_crops(self) -> list[Pixels]:
        return list(map(read_crop, self._sources.other_crops))

    def _pictures(self, rng: np.random.Generator) -> Iterator[tuple[Picture, bool, float]]:
        """Each with whether it is a calibrated frame, and its share of the random negatives."""
        images = self._sources.images
        frames = sum(image.camera is not None for image in images)
        counts = np.array((frames, len(images) - frames, len(self._other_crops)))
        shares = _NEGATIVE_SHARES * (counts > 0)
        of_frame, of_photograph, of_crop = shares / shares.sum() / np.maximum(counts, 1)
        for image in images:
            share = of_frame if image.camera else of_photograph
            yield self._seen(image, rng), image.camera is not None, share
        for crop in self._person_crops:
            yield windows.crop_picture(crop, person=True), False, 0.0
        for crop in self._other_crops:
            yield windows.crop_picture(crop, person=False), False, of_crop

    @staticmethod
    def _seen(image: LabelledImage, rng: np.random.Generator) -> Picture:
        picture = pictures.as_taken(image)
        if image.camera and rng.random() < _UPRIGHT_SHARE:
            return pictures.upright(picture, image.camera)
        return picture


def _about(mean: float, rng: np.random.Generator) -> int:
    return math.floor(mean + rng.random())


def _some(count: int, wanted: float, rng: np.random.Generator) -> Sequence[int]:
    """Indices in a random order. None comes twice before all have come once."""
    return np.resize(rng.permutation(count), math.ceil(wanted)).tolist()
