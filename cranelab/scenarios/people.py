"""The `workers`, `traffic`, `zones` and `guard` sections."""

from typing import Annotated, Literal, Self

import cv2
import numpy as np
from pydantic import Field, model_validator

from cranelab.core.fields import Number, PhaseName, Place, Section, Switch, Whole, Word


class Worker(Section):
    path_m: tuple[Place, ...] | None = Field(default=None, min_length=1, max_length=200)
    """Points from the target's centre, turned with its block. By default, drawn from the seed."""
    speed_mps: Number = Field(default=1.4, ge=0.1, le=5)
    """Along the path."""
    start_s: Number | None = Field(default=None, ge=0)
    """When it sets off. With neither this nor `at_phase`, at once."""
    at_phase: PhaseName | None = None
    """Or the phase at whose first entry it does."""
    waits_s: tuple[Annotated[Number, Field(ge=0, le=36_000)], ...] = ()
    """How long it stays at each point in turn. It stays at the last for good."""
    crouches: Switch = False
    """Whenever it stays somewhere."""
    on_roof: Switch = False
    """Of the stack under its first point, which it cannot leave."""

    @model_validator(mode="after")
    def _is_one_walk(self) -> Self:
        if self.start_s is not None and self.at_phase is not None:
            raise ValueError("give start_s or at_phase, not both")
        if self.path_m is None and (self.on_roof or self.waits_s):
            raise ValueError("on_roof and waits_s need a path_m")
        if self.path_m and len(self.waits_s) > len(self.path_m):
            raise ValueError(f"{len(self.waits_s)} waits_s for {len(self.path_m)} points")
        return self


class Traffic(Section):
    trucks: Whole = Field(default=0, ge=0, le=12)
    """They circle through two lanes, 3 and 6.8 m beyond the end of the block."""
    cones: Whole = Field(default=0, ge=0, le=60)
    """Beside the lanes and the block."""
    poles: Whole = Field(default=0, ge=0, le=30)
    """Bollards, signposts and masts."""
    dust: Whole = Field(default=0, ge=0, le=20)
    """Drifting clouds of dust or spray."""


class Zone(Section):
    kind: Word[Literal["danger", "warning"]] = "danger"
    """A person in a danger zone stops the crane, and one in a warning zone slows it."""
    polygon_m: tuple[Place, ...] = Field(min_length=3, max_length=200)
    """Corners in turn, from where the job says that the target is."""

    @model_validator(mode="after")
    def _is_a_simple_polygon(self) -> Self:
        starts_m = np.array(self.polygon_m)
        edges_m = np.roll(starts_m, -1, axis=0) - starts_m

        def sides(points_m: np.ndarray) -> np.ndarray:
            away_m = points_m - starts_m[:, None]
            return np.sign(edges_m[:, :1] * away_m[..., 1] - edges_m[:, 1:] * away_m[..., 0])

        straddles = sides(starts_m) * sides(np.roll(starts_m, -1, axis=0)) < 0
        if (straddles & straddles.T).any():
            raise ValueError("the edges of polygon_m cross; list its corners in turn")
        if cv2.contourArea(starts_m.astype(np.float32)) < 1:
            raise ValueError("polygon_m encloses less than 1 m²")
        return self


class Guard(Section):
    clear_s: Number = Field(default=2.0, ge=0.5, le=600)
    """How long the zones must be seen clear before the crane moves."""
    speed_mps: Number = Field(default=0.5, ge=0.25, le=10)
    """The most that the trolley and the hoist may do. The warning zone is sized for it."""
    slow_mps: Number = Field(default=0.25, ge=0.25, le=10)
    """The same, with a person in a warning zone. The danger zone is sized for it."""
    approach_mps: Number = Field(default=1.6, ge=0.5, le=5)
    """How fast a person may come. ISO 13855 takes 1.6."""
    clearance_m: Number = Field(default=1.2, ge=0.85, le=10)
    """Still between the person and the load once the crane is at rest."""
    sway_m: Number = Field(default=0.5, ge=0, le=10)
    """How far the load may be from under the trolley."""

    @model_validator(mode="after")
    def _slow_is_slower(self) -> Self:
        if self.slow_mps > self.speed_mps:
            raise ValueError(f"slow_mps {self.slow_mps:g} is above speed_mps {self.speed_mps:g}")
        return self
