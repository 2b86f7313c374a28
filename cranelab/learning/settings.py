"""What each training can be told. The command line's help reads it, so it imports little."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from cranelab.sim.scene import RendererChoice

BackboneName = Literal["slim", "vgg10", "vgg15", "resnet50"]
PRETRAINED_RATE, FRESH_RATE = 6e-4, 4e-3  # YOLO's learning rate, unless one is given
FINE_TUNING_STEPS = 1000  # on the command line
PEOPLE_COUNT = 3000


@dataclass(frozen=True, slots=True, kw_only=True)
class YoloSettings:
    seed: int = 1
    data: Path | None = None  # without it, `count` images are rendered
    category: str | None = None
    images: Path | None = None
    count: int = 4800
    backgrounds: Path | None = None
    backbone: BackboneName = "slim"
    fine_tune: str | None = None  # "yolo" for the shipped model, or a file
    steps: int = 24_000
    batch: int = 32
    learning_rate: float | None = None  # at its peak
    validations: int = 10
    renderer: "RendererChoice" = "mesa"


@dataclass(frozen=True, slots=True, kw_only=True)
class LbpSettings:
    seed: int = 1
    scenes: int = 240
    positives: int = 12_000
    negatives: int = 48_000  # at most: a quarter at random, and the rest mined
    weak_classifiers: int = 200
    renderer: "RendererChoice" = "mesa"


@dataclass(frozen=True, slots=True, kw_only=True)
class PeopleSettings:
    seed: int = 1
    count: int | None = None  # images to render: `PEOPLE_COUNT` without `data`, and else none
    data: tuple[Path, ...] = ()
    category: str | None = None
    images: Path | None = None
    crops: Path | None = None
    backgrounds: Path | None = None
    positives: int = 52_000
    negatives: int = 90_000  # at most
    weak_classifiers: int = 2560  # re-scoring trees
    renderer: "RendererChoice" = "mesa"
    credit: tuple[str, ...] = ()  # for the card: whose the data is, and on what terms
