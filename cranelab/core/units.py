"""Constants and the types of small vectors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

TICK_S = 0.02
GRAVITY_MPS2 = 9.80665
WIND_DRAG_KGPM3 = 0.5 * 1.225 * 1.2  # half the air's density, times a box's drag coefficient
SHELTERED_SHARE = 0.3  # of the wind's push, on what stands close behind another stack

Vec2 = tuple[float, float]
Vec3 = tuple[float, float, float]
Floats = NDArray[np.floating[Any]]
Pixels = NDArray[np.uint8]


def clamp(value: float, limit: float) -> float:
    """Hold `value` within ±`limit`. NaN stays NaN, where min and max would make it a limit."""
    if value > limit:
        return limit
    return -limit if value < -limit else value
