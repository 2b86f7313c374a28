"""ISO 668 containers and their corner castings."""

from dataclasses import dataclass
from typing import Literal

from cranelab.core.units import Vec2

HOLE_SPACING_ACROSS_M = 2.259

CASTING_LENGTH_M = 0.178
CASTING_WIDTH_M = 0.162
CASTING_HEIGHT_M = 0.118
CASTING_PLATE_M = 0.0285
HOLE_FROM_END_M = 0.1015
HOLE_FROM_SIDE_M = 0.089
ROOF_DROP_M = 0.02  # below the castings' tops

# The top aperture is a circle of this length, cut by two flats this far apart.
APERTURE_LENGTH_M = 0.1245
APERTURE_WIDTH_M = 0.0635
APERTURE_CHAMFER_M = 0.006

CORNER_SIGNS = ((1, 1), (-1, 1), (-1, -1), (1, -1))

SizeName = Literal["20ft", "40ft", "40ft-hc", "45ft"]


@dataclass(frozen=True, slots=True, kw_only=True)
class ContainerSize:
    height_m: float
    tare_kg: float
    hole_spacing_along_m: float
    inner_hole_spacing_m: float | None = None  # a 45ft box also has castings at the 40ft places

    @property
    def half_extent_m(self) -> Vec2:
        """To the castings' outer faces. Built from the hole spacing, which is what must fit."""
        return (
            HOLE_SPACING_ACROSS_M / 2 + HOLE_FROM_SIDE_M,
            self.hole_spacing_along_m / 2 + HOLE_FROM_END_M,
        )

    @property
    def side_m2(self) -> float:
        return 2 * self.half_extent_m[1] * self.height_m

    def corner_hole_m(self, signs: tuple[int, int]) -> Vec2:
        return signs[0] * HOLE_SPACING_ACROSS_M / 2, signs[1] * self.hole_spacing_along_m / 2

    @property
    def corner_holes_m(self) -> list[Vec2]:
        """The four holes that a spreader takes, from the middle of the roof."""
        return [self.corner_hole_m(signs) for signs in CORNER_SIGNS]

    @property
    def top_holes_m(self) -> list[Vec2]:
        if self.inner_hole_spacing_m is None:
            return self.corner_holes_m
        inward = self.inner_hole_spacing_m / self.hole_spacing_along_m
        return self.corner_holes_m + [(x, y * inward) for x, y in self.corner_holes_m]


SIZES: dict[SizeName, ContainerSize] = {
    "20ft": ContainerSize(height_m=2.591, tare_kg=2300, hole_spacing_along_m=5.853),
    "40ft": ContainerSize(height_m=2.591, tare_kg=3750, hole_spacing_along_m=11.985),
    "40ft-hc": ContainerSize(height_m=2.896, tare_kg=3900, hole_spacing_along_m=11.985),
    "45ft": ContainerSize(
        height_m=2.896, tare_kg=4800, hole_spacing_along_m=13.509, inner_hole_spacing_m=11.985
    ),
}
