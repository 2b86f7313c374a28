"""OpenCV's thread count, which belongs to the process and so cannot be a detector's own."""

from collections.abc import Iterator
from contextlib import contextmanager

import cv2


@contextmanager
def opencv_threads(count: int | None) -> Iterator[None]:
    """Resizing and dehazing would otherwise use every core in a "one thread" timing."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(count or before)
    try:
        yield
    finally:
        cv2.setNumThreads(before)
