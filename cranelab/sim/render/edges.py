"""Smooths the edges of quads, from the distance to them that the shader leaves in alpha.

On Mesa, 4× multisampling more than doubles the cost of a frame. This is a twentieth of that.
"""

import numba
import numpy as np
from numpy.typing import NDArray

_STEPS = 8192  # alpha is (direction + distance in pixels) times this, or 0 away from any edge
_RIGHT, _LEFT, _DOWN, _UP = 1, 2, 3, 4


@numba.njit(cache=True, nogil=True)
def smooth_edges(light: NDArray[np.uint16]) -> None:
    height, width = light.shape[:2]
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            if light[y, x, 3] == 0:
                continue
            direction, steps = divmod(light[y, x, 3], _STEPS)
            beyond_x = x + (direction == _RIGHT) - (direction == _LEFT)
            beyond_y = y + (direction == _DOWN) - (direction == _UP)
            overhang_px = steps / _STEPS - 0.5
            if overhang_px < 0:
                changed, source = light[y, x], light[beyond_y, beyond_x]
            elif light[beyond_y, beyond_x, 3] == 0:
                changed, source = light[beyond_y, beyond_x], light[y, x]
            else:
                continue  # the pixel beyond knows of an edge, and smooths itself
            for channel in range(3):
                mine, theirs = float(changed[channel]), float(source[channel])
                changed[channel] = mine + abs(overhang_px) * (theirs - mine)
