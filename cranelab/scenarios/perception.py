"""The `perception` section."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from cranelab.core.fields import Number, Section, Switch, Word


class IdealSensor(Section):
    noise_mm: Number = Field(default=0.3, ge=0, le=50)
    """Standard deviation on each axis, at no range."""
    noise_mm_per_m: Number = Field(default=0.7, ge=0, le=50)
    """More for each metre of range, divided by the fog's transmission."""
    dropout: Number = Field(default=0.03, ge=0, le=1)
    """The chance that a hole is missed in a frame."""


class Perception(Section):
    holes: Word[Literal["yolo", "lbp", "ideal"]] = "yolo"
    """`ideal` reads the simulator's truth instead of pixels: for fast tuning only."""
    model: str | None = Field(default=None, max_length=4096)
    """A file from `cranelab train`, relative to the scenario. By default, the shipped model."""
    margin: Number = Field(default=1.0, ge=0.1, le=10)
    """The tracked region reaches this many windows beyond the last hit on each side."""
    latency_ms: Number = Field(default=20.0, ge=0, le=1000)
    """What detection costs on the simulated clock, on top of the camera's latency."""
    dehaze: Switch = False
    """Dark-channel dehazing before the detector."""
    people: Word[Literal["hog", "ideal", "none"]] = "none"
    """`none` turns the guard off. It is `hog` where there are workers, zones or zone cameras."""
    people_model: str | None = Field(default=None, max_length=4096)
    """A file from `cranelab train people`, relative to the scenario."""
    people_latency_ms: Number = Field(default=80.0, ge=0, le=1000)
    """What finding people costs on the simulated clock."""
    ideal: IdealSensor = IdealSensor()

    @property
    def is_ideal(self) -> bool:
        return "ideal" in (self.holes, self.people)

    @model_validator(mode="before")
    @classmethod
    def _model_names_its_detector(cls, keys: Any) -> Any:
        if isinstance(keys, dict) and str(keys.get("model")).lower().endswith(".npz"):
            return {"holes": "lbp"} | keys
        return keys

    @model_validator(mode="after")
    def _model_fits_the_detector(self) -> Self:
        suffix = {"yolo": ".onnx", "lbp": ".npz"}.get(self.holes)
        if suffix and self.model and not self.model.lower().endswith(suffix):
            raise ValueError(
                f"a model for holes: {self.holes} is a {suffix} file, not {self.model}"
            )
        return self
