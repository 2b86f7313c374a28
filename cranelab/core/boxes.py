"""How boxes in a picture overlap. A box is COCO's four numbers, along the last axis."""

import numpy as np
from numpy.typing import ArrayLike

from cranelab.core.units import Floats


def shared_px2(first: ArrayLike, second: ArrayLike) -> Floats:
    """The area that both cover. Their other axes broadcast."""
    first, second = np.asarray(first), np.asarray(second)
    starts_px = np.maximum(first[..., :2], second[..., :2])
    ends_px = np.minimum(first[..., :2] + first[..., 2:], second[..., :2] + second[..., 2:])
    return (ends_px - starts_px).clip(min=0).prod(axis=-1)
