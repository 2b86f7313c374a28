"""Hard negatives: the windows without a person that a model likes best."""

import heapq
import itertools
import math
from dataclasses import replace

import numpy as np

from cranelab.core.camera import SMALLEST_PERSON_PX
from cranelab.core.units import Pixels
from cranelab.learning.people.pictures import Picture
from cranelab.learning.people.windows import are_clear
from cranelab.perception.people.hog import BODY_PX
from cranelab.perception.people.hog_detector import classify
from cranelab.perception.people.model import PeopleModel
from cranelab.perception.people.pyramid import Octaves, levels, whole_frame

_SCALE_STEP = 1.22  # coarser than the scan's, and from a random start, to see more pictures
_MAX_FROM_ONE = 40
_ALIKE = (0.15, 0.3)  # in heights, across and down: of windows this close, one is kept


class HardNegativeMiner:
    """Keeps the hardest of all that it is shown."""

    def __init__(self, model: PeopleModel, most: int, rng: np.random.Generator) -> None:
        self._model, self._most, self._rng = model, most, rng
        self._hardest: list[tuple[float, int, Pixels]] = []
        self._numbers = itertools.count()

    @property
    def windows(self) -> list[Pixels]:
        return [features for _, _, features in sorted(self._hardest)]

    def search(self, picture: Picture) -> None:
        shortest_px = SMALLEST_PERSON_PX * _SCALE_STEP ** self._rng.uniform(0.5, 1.5) / 1.05
        region = replace(whole_frame(picture.image), length_px=(shortest_px, math.inf))
        octaves, found = Octaves(picture.image), []
        least = self._hardest[0][0] if len(self._hardest) == self._most else -math.inf
        wanted = picture.levels() if picture.levels else levels(picture.image, region, _SCALE_STEP)
        for level in wanted:
            windows, height_px = (
                classify(self._model, octaves, level, least),
                level.shrink * BODY_PX,
            )
            if len(windows.scores):
                heights_px = np.full(len(windows.scores), height_px)
                clear = np.flatnonzero(are_clear(picture, windows.middles_px, heights_px))
                clear = clear[np.argsort(-windows.scores[clear], kind="stable")]
                cells = windows.middles_px[clear] // np.multiply(_ALIKE, height_px) @ (1, 1e6)
                best = clear[np.sort(np.unique(cells, return_index=True)[1])[:_MAX_FROM_ONE]]
                found += [(float(windows.scores[i]), windows.features[i]) for i in best]
        for score, features in heapq.nlargest(_MAX_FROM_ONE, found, key=lambda pair: pair[0]):
            keep = heapq.heappush if len(self._hardest) < self._most else heapq.heappushpop
            keep(self._hardest, (score, next(self._numbers), features.copy()))
