"""The `perception` section."""

from typing import Any, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from cranelab.core.fields import Number, Section, Switch
from cranelab.core.plugins import hint
from cranelab.perception.registry import DETECTORS, detector_names
from cranelab.scenarios.params import Hashable, Params

_BUILT_IN = {
    "holes": (*detector_names("holes"), "ideal"),
    "people": (*detector_names("people"), "ideal", "none"),
}


class IdealSensor(Section):
    noise_mm: Number = Field(default=0.55, ge=0, le=50)
    """Standard deviation on each axis, at no range."""
    noise_mm_per_m: Number = Field(default=0.25, ge=0, le=50)
    """More for each metre of range."""
    dropout: Number = Field(default=0.0, ge=0, le=1)
    """The chance that a hole is missed in a frame, besides those that fog hides."""


class Perception(Section):
    file: str | None = Field(default=None, max_length=4096)
    """A Python file with your detectors, relative to the scenario. Running the scenario runs it."""
    holes: str = Field(default="yolo", max_length=400)
    """`yolo`, `lbp`, your class, or `ideal`, which reads the truth: for fast tuning only."""
    params: Params = Hashable()
    """The keyword arguments of your class for holes."""
    model: str | None = Field(default=None, max_length=4096)
    """A file from `cranelab train`, relative to the scenario. By default, the shipped model."""
    margin: Number = Field(default=1.0, ge=0.1, le=10)
    """The tracked region reaches this many windows beyond the last hit on each side."""
    latency_ms: Number = Field(default=20.0, ge=0, le=1000)
    """What detection costs on the simulated clock, on top of the camera's latency."""
    dehaze: Switch = False
    """Dark-channel dehazing before the detector."""
    people: str = Field(default="none", max_length=400)
    """`hog` (if there are workers, zones or zone cameras), `ideal`, your class, or `none`."""
    people_params: Params = Hashable()
    """The keyword arguments of your class for people."""
    people_model: str | None = Field(default=None, max_length=4096)
    """A file from `cranelab train people`, relative to the scenario."""
    people_latency_ms: Number = Field(default=80.0, ge=0, le=1000)
    """What finding people costs on the simulated clock."""
    ideal: IdealSensor = IdealSensor()

    @property
    def is_ideal(self) -> bool:
        return "ideal" in (self.holes, self.people)

    @property
    def own_detectors(self) -> dict[str, str]:
        """The user's classes, by `holes` or `people`."""
        kinds = {"holes": self.holes, "people": self.people}
        return {key: kind for key, kind in kinds.items() if kind not in _BUILT_IN[key]}

    @field_validator("holes", "people")
    @classmethod
    def _built_in_or_findable(cls, kind: str, info: ValidationInfo) -> str:
        kind, known = kind.strip(), _BUILT_IN[info.field_name or ""]
        if kind.lower() in known:
            return kind.lower()
        if ":" in kind or info.data.get("file"):
            return kind
        choices = hint(kind, known, "the built-in ones")
        raise ValueError(f"no '{kind}'; {choices}, and a class of yours needs perception.file")

    @model_validator(mode="before")
    @classmethod
    def _model_names_its_detector(cls, keys: Any) -> Any:
        if isinstance(keys, dict) and str(keys.get("model")).lower().endswith(".npz"):
            return {"holes": "lbp"} | keys
        return keys

    @model_validator(mode="after")
    def _model_fits_the_detector(self) -> Self:
        suffix = (
            DETECTORS[self.holes].shipped_model.suffix
            if self.holes in detector_names("holes")
            else None
        )
        if suffix and self.model and not self.model.lower().endswith(suffix):
            raise ValueError(
                f"a model for holes: {self.holes} is a {suffix} file, not {self.model}"
            )
        return self
