"""The geometry of a worker's path, in the block's frame."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from cranelab.core.block import BlockLayout
from cranelab.core.coverage import CELL_M
from cranelab.core.units import Floats, Vec2


def along_m(path_m: Sequence[Vec2]) -> Floats:
    """Points of the path, no more than a cell apart."""
    legs_m = [
        np.linspace(start_m, end_m, math.ceil(math.dist(start_m, end_m) / CELL_M) + 1)
        for start_m, end_m in itertools.pairwise(path_m)
    ]
    return np.vstack(legs_m or path_m)


def stack_under_m(block: BlockLayout, at_m: Vec2) -> Floats | None:
    """The least and greatest corner of the stack at this place of the block's frame."""
    stacks_m = block.stacks_m
    under = ((stacks_m[:, 0, :2] <= at_m) & (at_m <= stacks_m[:, 1, :2])).all(axis=1)
    return stacks_m[under.argmax()] if under.any() else None
