"""Which lock holes a spreader camera truly has in view: for the ideal sensor and for labels."""

from dataclasses import dataclass
from typing import NamedTuple

import numba
import numpy as np

from cranelab.core import containers as iso
from cranelab.core.camera import SpreaderCamera, mounting
from cranelab.core.pose import Pose
from cranelab.core.sightlines import blocked, boxes_around
from cranelab.core.signals import Box
from cranelab.core.units import Floats, Vec2
from cranelab.sim import spreader
from cranelab.sim.yard import Yard

# The aperture's four extremes, and two points of the plate beyond its ends.
_PROBES_M = np.array(
    [(sign * iso.APERTURE_WIDTH_M / 2, 0, 0) for sign in (-1, 1)]
    + [(0, sign * iso.APERTURE_LENGTH_M / 2, 0) for sign in (-1, 1)]
    + [(sign * 0.08, sign * 0.08, 0) for sign in (-1, 1)]
)


class HoleInView(NamedTuple):
    world_m: Floats
    range_m: float
    box: Box
    whole: bool  # the aperture and the plate around it are in the frame, and nothing hides them


@dataclass(frozen=True, slots=True, kw_only=True)
class Outline:
    box: Box  # of the whole aperture, so it may reach out of the frame
    centre_px: Vec2  # in the box's coordinates
    visible_share: float


class Sight:
    def __init__(
        self, yard: Yard, camera: SpreaderCamera, holes_m: Floats, *, loaded: bool = False
    ) -> None:
        self._lens = camera.lens
        self._mounting = mounting(camera)
        self._holes_m = holes_m
        self._probes_m = (holes_m[:, None] + _PROBES_M).reshape(-1, 3)
        self._to_block = yard.from_world
        stacks_m = yard.stacks_m - ((0, 0, 0), (0, 0, 0.01))
        self._stacks_m = stacks_m[stacks_m[:, 1, 2] > holes_m[:, 2].min()]
        self._outline_m = _outline_m() @ self._to_block[:3, :3]
        blocks = spreader.blocks(yard.size, (0, 0))
        solids = [(centre, half) for centre, half, part in blocks if part != "camera"]
        head_m = (*spreader.TWISTLOCK_HEAD_M, 0.04)
        solids.append(((*yard.size.corner_hole_m(camera.corner), -0.04), head_m))
        half_z_m = yard.size.height_m / 2
        solids += [((0, 0, -half_z_m), (*yard.size.half_extent_m, half_z_m))] * loaded
        self._spreader_m = boxes_around(solids)
        self.holes(Pose((0.0, 0.0, yard.top_m + 1)))  # compile now, not in the loop

    def holes(self, spreader_pose: Pose) -> list[HoleInView]:
        """Every hole whose aperture reaches into the frame, hidden or not."""
        lens, to_world = self._lens, spreader_pose.matrix @ self._mounting
        seen_m = _seen_from(to_world, self._probes_m)
        rows = _in_view(
            seen_m,
            lens.project(seen_m),
            (lens.width_px, lens.height_px),
            ((self._mounting, self._spreader_m), (self._to_block @ to_world, self._stacks_m)),
        )
        return [
            HoleInView(world_m=self._holes_m[hole], range_m=range_m, box=Box(*box), whole=whole)
            for hole, range_m, box, whole in rows
        ]

    def outlines(self, spreader_pose: Pose) -> list[Outline]:
        """Of every aperture that shows at all, however it is turned."""
        lens, to_world = self._lens, spreader_pose.matrix @ self._mounting
        size_px, outlines = (lens.width_px, lens.height_px), []
        for hole_m in self._holes_m[self._holes_m[:, 2] < to_world[2, 3]]:
            seen_m = _seen_from(to_world, np.vstack((hole_m, hole_m + self._outline_m)))
            pixels = lens.project(seen_m) + 0.5
            shown = [
                inside
                and not blocked(self._mounting, point_m, self._spreader_m)
                and not blocked(self._to_block @ to_world, point_m, self._stacks_m)
                for inside, point_m in zip(
                    np.all((pixels >= 0) & (pixels <= size_px), 1).tolist(), seen_m, strict=True
                )
            ]
            if any(shown) and np.isfinite(pixels).all():
                low_px, high_px = pixels.min(axis=0), pixels.max(axis=0)
                box = Box(*low_px.tolist(), *(high_px - low_px).tolist())
                outlines.append(
                    Outline(
                        box=box,
                        centre_px=tuple(pixels[0].tolist()),
                        visible_share=float(np.mean(shown)),
                    )
                )
        return outlines


def _outline_m() -> Floats:
    """Points on the aperture's edge, corners included, and as many half-way to its centre."""
    half_width_m, radius_m = iso.APERTURE_WIDTH_M / 2, iso.APERTURE_LENGTH_M / 2
    x_m = half_width_m * np.linspace(-1, 1, 5)
    end_m = np.column_stack((x_m, np.sqrt(radius_m**2 - x_m**2), np.zeros(5)))
    edge_m = np.vstack((end_m, -end_m, *(end_m[::4] * (1, share, 0) for share in (-0.5, 0, 0.5))))
    return np.vstack((edge_m, edge_m / 2))


@numba.njit(cache=True)
def _seen_from(to_world: Floats, points_m: Floats) -> Floats:
    """World points in a camera's frame. For so few, NumPy's own overhead would cost most."""
    seen_m = np.zeros_like(points_m)
    for point in range(len(points_m)):
        for row in range(3):
            for axis in range(3):
                away_m = points_m[point, row] - to_world[row, 3]
                seen_m[point, axis] += away_m * to_world[row, axis]
    return seen_m


@numba.njit(cache=True)
def _in_view(
    seen_m: Floats,
    pixels: Floats,
    size_px: tuple[int, int],
    obstacles: tuple[tuple[Floats, Floats], ...],
) -> list[tuple[int, float, tuple[float, float, float, float], bool]]:
    """Each obstacle is a matrix from the camera's frame to its own, and upright boxes in that."""
    found = []
    inside = np.empty(len(_PROBES_M), np.bool_)
    for hole in range(len(pixels) // len(_PROBES_M)):
        probes = slice(hole * len(_PROBES_M), (hole + 1) * len(_PROBES_M))
        x_px, y_px, probes_m = pixels[probes, 0], pixels[probes, 1], seen_m[probes]
        for i in range(len(inside)):
            inside[i] = 0 <= x_px[i] <= size_px[0] - 1 and 0 <= y_px[i] <= size_px[1] - 1
        if not inside[:4].any() or np.isnan(x_px).any():
            continue
        whole = bool(inside.all())
        for to_boxes, boxes_m in obstacles:
            for probe_m in probes_m:
                whole = whole and not blocked(to_boxes, probe_m, boxes_m)
        left_px, top_px = x_px[:4].min(), y_px[:4].min()
        box = (left_px + 0.5, top_px + 0.5, x_px[:4].max() - left_px, y_px[:4].max() - top_px)
        found.append((hole, np.sqrt((probes_m[:2].sum(axis=0) ** 2).sum()) / 2, box, whole))
    return found
