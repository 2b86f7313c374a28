"""All that the renderer needs beside a `Truth` snapshot: what stays the same through a run."""

from dataclasses import dataclass, field
from typing import Literal

from cranelab.core.units import Vec2, Vec3
from cranelab.sim.traffic import Traffic
from cranelab.sim.truth import Air, TimeOfDay, Truth
from cranelab.sim.yard import Yard

RendererChoice = Literal["auto", "mesa", "gpu"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Scene:
    yard: Yard
    sheaves_m: Vec2
    trolley_height_m: float
    light: TimeOfDay
    visibility_m: float
    seed: int
    rain_mmph: float = 0.0
    wear: float | None = None
    water_in_holes: float = 0.0
    debris_in_holes: float = 0.0
    workers: int = 0
    traffic: Traffic = field(default_factory=Traffic)
    masts_m: tuple[Vec3, ...] = ()  # the zone cameras' places, in the world

    @property
    def wetness(self) -> float:
        return min(self.rain_mmph / 2, 1.0)

    def air(self, truth: Truth) -> Air:
        return truth.air or Air(visibility_m=self.visibility_m, light=self.light)
