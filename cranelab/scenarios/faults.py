"""The `faults` section."""

from typing import Literal, Self

from pydantic import Field, model_validator

from cranelab.core.fields import Number, PhaseName, Section, Word

CameraName = Literal[
    "spreader", "spreader-a", "spreader-b", "zone", "zone-a", "zone-b", "zone-c", "zone-d"
]


class Fault(Section):
    kind: Word[Literal["camera_freeze", "camera_cover"]]
    """A frozen camera repeats its last picture under new time stamps."""
    camera: Word[CameraName] = "spreader"
    """`spreader` and `zone` are all of their kind; `spreader-a` is at the +x +y corner."""
    at_s: Number | None = Field(default=None, ge=0)
    """When it starts. With neither this nor `at_phase`, it is there from the start."""
    at_phase: PhaseName | None = None
    """Or the phase at whose first entry it starts."""
    for_s: Number | None = Field(default=None, gt=0)
    """How long it lasts. By default, to the end."""

    @model_validator(mode="after")
    def _starts_once(self) -> Self:
        if self.at_s is not None and self.at_phase is not None:
            raise ValueError("give at_s or at_phase, not both")
        return self
