"""Cases that run no crane: a detector on labelled images, and a replay of a recording."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from cranelab.core.fields import Number, Section, Switch, Word
from cranelab.core.plugins import hint
from cranelab.scenarios.document import Document
from cranelab.scenarios.expect import Bounds
from cranelab.scenarios.plan import Labels
from cranelab.scenarios.problems import validated


class Eval(Section):
    subject: Word[Literal["holes", "people"]]
    """What the labels mark."""
    labels: str = Field(max_length=4096)
    """A COCO, YOLO, VOC or CVAT file or folder, relative to this file."""
    images: str | None = Field(default=None, max_length=4096)
    """Their folder, if it is not near the labels."""
    detector: Word[Literal["yolo", "lbp", "hog"]] | None = None
    """By default, `yolo` for holes and `hog` for people."""
    model: str | None = Field(default=None, max_length=4096)
    """Or a file from `cranelab train`."""
    category: str | None = Field(default=None, max_length=200)
    """The class that marks the subject."""
    iou: Number = Field(default=0.5, gt=0, le=1)
    """The least overlap of a hit."""

    @model_validator(mode="after")
    def _has_one_detector(self) -> Self:
        if self.detector and self.model:
            raise ValueError("give detector or model, not both")
        return self


class Replay(Section):
    recording: str = Field(max_length=4096)
    """A run.mcap or its folder, relative to this file."""
    set: tuple[str, ...] = Field(default=(), max_length=100)
    """`KEY=VALUE`s, as for `cranelab replay --set`. Paths in them are relative to this file."""
    perception: Switch = False
    """Search the frames again."""
    rig: str | None = Field(default=None, max_length=4096)
    """Take this rig file's crane and calibrations."""


class _Keys(Labels):
    METRICS: ClassVar[tuple[str, ...]]

    format: Literal[1] = 1
    name: str = Field(min_length=1, max_length=200)
    expect: dict[str, Bounds]

    @field_validator("expect")
    @classmethod
    def _bounds_metrics(cls, expect: dict[str, Bounds]) -> dict[str, Bounds]:
        for name in expect.keys() - set(cls.METRICS):
            raise ValueError(f"no '{name}'; {hint(name, cls.METRICS, 'the metrics')}")
        if not expect:
            raise ValueError(f"bound at least one of {', '.join(cls.METRICS)}")
        return expect


class EvalConfig(_Keys, title="scenario"):
    # Not `ms_per_image`: a verdict must not depend on the machine's load.
    METRICS = (
        *("ap50", "ap", "precision", "recall", "mean_iou", "centre_error_px"),
        *("images", "found", "missed", "false_hits"),
    )

    eval: Eval


class ReplayConfig(_Keys, title="scenario"):
    METRICS = ("differing_signals", "speed_change_mps", "phase_ticks", "guard_ticks", "moved_mm")

    replay: Replay
    expect: dict[str, Bounds] = Field(default={"differing_signals": Bounds(max=0)})


@dataclass(frozen=True, slots=True)
class DataCase:
    plan: EvalConfig | ReplayConfig
    folder: Path

    @classmethod
    def of(cls, document: Document, folder: Path) -> Self | None:
        """None if it is a scenario to run. Raises `InputError`."""
        if "eval" in document.data:
            return cls(validated(EvalConfig, document.data, document), folder.absolute())
        if "replay" in document.data:
            return cls(validated(ReplayConfig, document.data, document), folder.absolute())
        return None
