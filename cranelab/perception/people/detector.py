"""What a person detector is, and loading a built-in one."""

from pathlib import Path
from typing import Protocol, cast

from cranelab.core.protocols import Detector
from cranelab.perception.registry import DEFAULTS, load_detector


class PersonDetector(Detector, Protocol):
    """A `Detector` whose scores, on whatever scale, can be read as probabilities."""

    def probability(self, score: float) -> float:
        """That a box with this score holds a person. It never falls as the score rises."""


def load_people_detector(
    name: str | Path = DEFAULTS["people"],
    *,
    threads: int | None = None,
    min_score: float | None = None,
) -> PersonDetector:
    """`name` is `hog`, or a file from `cranelab train people`. Raises `InputError`."""
    loaded = load_detector(name, "people", min_score=min_score, threads=threads)
    return cast(PersonDetector, loaded.detector)
