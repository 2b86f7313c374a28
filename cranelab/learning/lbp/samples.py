"""Training windows for the LBP detector, cut from the same pyramid that it scans."""

import math
from dataclasses import dataclass

import numpy as np

from cranelab.core.camera import SMALLEST_APERTURE_PX
from cranelab.core.signals import Box, Region
from cranelab.core.units import Pixels
from cranelab.perception.holes.lbp import STRIDE_PX, WINDOW_PX, slide
from cranelab.perception.holes.lbp_model import LbpModel
from cranelab.perception.holes.overlap import same_hole
from cranelab.perception.holes.pyramid import SCALE_STEP, Level, levels, whole_frame


@dataclass(frozen=True, slots=True, kw_only=True)
class Labelled:
    grey: Pixels
    holes: list[Box]  # in plain view
    ignored: list[Box]  # cut off, hidden or too small: neither holes nor background

    def is_background(self, box: Box) -> bool:
        return not any(same_hole(box, hole) for hole in self.holes + self.ignored)


def positive(grey: Pixels, hole: Box, rng: np.random.Generator) -> Pixels | None:
    """Off in place and size by as much as the scan's nearest window may be."""
    length_px = max(hole.height_px * SCALE_STEP ** rng.uniform(-0.6, 0.6), SMALLEST_APERTURE_PX)
    side_px = length_px * rng.uniform(3, 4)
    around = Region(
        box=Box.around(hole.centre_px, side_px, side_px), length_px=(length_px, length_px)
    )
    for level in levels(grey, around):
        from_first_px = np.subtract(hole.centre_px, level.box(0, 0).centre_px)
        jitter = rng.uniform(-0.5, 0.5, 2) * (STRIDE_PX - 1)
        left, top = np.round(from_first_px / level.size_px + jitter).astype(int).tolist()
        window = _window(level, left, top)
        if min(left, top) >= 0 and window.shape == (WINDOW_PX, WINDOW_PX):
            return window
    return None


def random_negatives(view: Labelled, count: int, rng: np.random.Generator) -> list[Pixels]:
    length_px = SMALLEST_APERTURE_PX * math.exp(rng.uniform(0, 2.3))
    windows = []
    for level in levels(
        view.grey, Region(box=whole_frame(view.grey).box, length_px=(length_px, length_px))
    ):
        for top, left in rng.integers(0, np.subtract(level.codes.shape, WINDOW_PX - 1), (count, 2)):
            if view.is_background(level.box(left, top)):
                windows.append(_window(level, left, top))
    return windows


def hard_negatives(
    view: Labelled, model: LbpModel, most: int, rng: np.random.Generator
) -> list[Pixels]:
    """Background that the model takes for holes, at any size."""
    # At random, so that each pass sees new ones.
    smallest_px = SMALLEST_APERTURE_PX * SCALE_STEP ** rng.random()
    whole = whole_frame(view.grey)
    region = Region(box=whole.box, length_px=(smallest_px, whole.length_px[1]))
    hits = [
        (level, left, top)
        for level in levels(view.grey, region)
        for left, top, _ in slide(
            level.codes, model.regions, model.weights, model.votes, model.floors
        )
    ]
    drawn = (hits[index] for index in rng.permutation(len(hits))[: 20 * most])
    return [_window(*hit) for hit in drawn if view.is_background(hit[0].box(*hit[1:]))][:most]


def _window(level: Level, left: int, top: int) -> Pixels:
    return level.codes[top : top + WINDOW_PX, left : left + WINDOW_PX].copy()
