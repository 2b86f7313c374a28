"""Local binary patterns, and the sliding window that judges their sub-region histograms."""

import numba
import numpy as np
from numpy.typing import NDArray

from cranelab.core.units import Floats, Pixels

WINDOW_PX = 24
APERTURE_PX = 15.0  # a hole's length in the window, which then just holds its casting
STRIDE_PX = 2
VOTES = 16  # a weak classifier answers with one of this many votes


@numba.njit(cache=True, nogil=True)
def lbp_codes(grey: Pixels) -> Pixels:
    """A code for each inner pixel. The left neighbour is the top bit, then anticlockwise."""
    height, width = grey.shape
    codes = np.empty((height - 2, width - 2), np.uint8)
    for y in range(height - 2):
        above, level, below, out = grey[y], grey[y + 1], grey[y + 2], codes[y]
        for x in range(width - 2):
            centre = level[x + 1]
            out[x] = (
                (level[x] >= centre) << 7
                | (below[x] >= centre) << 6
                | (below[x + 1] >= centre) << 5
                | (below[x + 2] >= centre) << 4
                | (level[x + 2] >= centre) << 3
                | (above[x + 2] >= centre) << 2
                | (above[x + 1] >= centre) << 1
                | (above[x] >= centre)
            )
    return codes


@numba.njit(cache=True, nogil=True, fastmath={"reassoc"})
def slide(
    codes: Pixels, regions: NDArray[np.int64], weights: Floats, votes: Floats, floors: Floats
) -> list[tuple[int, int, float]]:
    """The left, top and score of each window whose running score never falls below its floor.

    A histogram's dot product with the weights is the sum of its pixels' weights, so no histogram
    is ever built.
    """
    hits = []
    height, width = codes.shape
    flat, pitch = codes.reshape(-1), np.uint64(width)
    for top in range(0, height - WINDOW_PX + 1, STRIDE_PX):
        for left in range(0, width - WINDOW_PX + 1, STRIDE_PX):
            score = np.float32(0)
            for weak in range(len(regions)):
                start = np.uint64((top + regions[weak, 1]) * width + left + regions[weak, 0])
                projection = np.float32(0)
                for _ in range(regions[weak, 3]):
                    for x in range(np.uint64(regions[weak, 2])):
                        projection += weights[weak, flat[start + x]]
                    start += pitch
                score += votes[weak, min(max(int(projection), 0), VOTES - 1)]
                if score < floors[weak]:
                    break
            else:
                hits.append((left, top, float(score)))
    return hits
