"""The `errors` section: how the true crane differs from what its controller is told."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field, model_validator

from cranelab.core.fields import Number, Pair, Section, Switch, lower_case
from cranelab.core.seeds import stream

# Standard deviations, as after a careful commissioning. They are typical, and not measured.
_SIGMAS = {
    "rope_length_m": 0.1,
    "height_mm": 5.0,
    "mass_percent": 2.0,
    "camera_offset_mm": (1.0, 1.0, 1.0),
    "camera_turn_deg": (0.1, 0.1, 0.1),
    "focal_percent": 0.2,
    "centre_px": (0.5, 0.5),
}
_USUAL = {"dead_band_mps": 0.002, "backlash_mm": 1.0, "delay_ms": 20.0}
OF_EACH_CAMERA = ("camera_offset_mm", "camera_turn_deg", "focal_percent", "centre_px")
_MAX_SIGMAS = 3.0

Offset = Annotated[Number, Field(ge=-100, le=100)]
Turn = Annotated[Number, Field(ge=-10, le=10)]


class Errors(Section):
    drawn: Switch = True
    """Each key that is left out has a small error of its own. If not, it has none."""
    rope_length_m: Number | None = Field(default=None, ge=-2, le=5)
    """The pendulum is this much longer."""
    height_mm: Number | None = Field(default=None, ge=-300, le=300)
    """The spreader is this much higher."""
    mass_percent: Number | None = Field(default=None, ge=-50, le=100)
    """The spreader and its load are this much heavier."""
    camera_offset_mm: tuple[Offset, Offset, Offset] | None = None
    """Of both spreader cameras, along the spreader's x, y and z."""
    camera_turn_deg: tuple[Turn, Turn, Turn] | None = None
    """The same, about those axes."""
    focal_percent: Number | None = Field(default=None, ge=-10, le=10)
    """Their focal length is this much longer."""
    centre_px: Pair[Annotated[Number, Field(ge=-20, le=20)]] | None = None
    """Their principal point is this far right and down."""
    dead_band_mps: Number | None = Field(default=None, ge=0, le=0.1)
    """A drive takes a smaller reference for 0. For the skew, it is the speed at a twistlock."""
    backlash_mm: Number | None = Field(default=None, ge=0, le=100)
    """Between encoder and ropes, on every drive but the hoist."""
    delay_ms: Number | None = Field(default=None, ge=0, le=1000)
    """Of every drive, on top of its own `delay_ms`."""

    @model_validator(mode="before")
    @classmethod
    def _none_is_one_word(cls, keys: Any) -> Any:
        return {"drawn": False} if lower_case(keys) == "none" else keys

    def of(self, key: str, seed: int, part: str = "") -> Any:
        """The error that a run has. Each `part` draws its own."""
        if (given := getattr(self, key)) is not None:
            return given
        if key in _USUAL:
            return _USUAL[key] * self.drawn
        sigmas = np.array(_SIGMAS[key])
        draws = stream(seed, f"error {key} {part}").standard_normal(sigmas.shape)
        return (self.drawn * sigmas * np.clip(draws, -_MAX_SIGMAS, _MAX_SIGMAS)).tolist()

    def left_to_the_seed(self, seed: int, cameras: Sequence[str]) -> dict[str, Any]:
        """The value of each key that is left out. A camera's error is given for each camera."""
        return {
            key: {camera: self.of(key, seed, camera) for camera in cameras}
            if key in OF_EACH_CAMERA
            else self.of(key, seed)
            for key, given in self
            if given is None and self.drawn
        }
