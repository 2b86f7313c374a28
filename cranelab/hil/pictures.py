"""From a decoded frame to pixels, in one way for a live camera and for its recording."""

import av
import cv2
import numpy as np

from cranelab.core.units import Pixels

# Left to itself, FFmpeg would follow a playlist to other files and to the network.
FILE_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,mpeg,mpegts,asf",
    "protocol_whitelist": "file",
}


def upright_size_px(frame: av.VideoFrame) -> tuple[int, int]:
    turned = round(frame.rotation / 90) % 2
    return (frame.height, frame.width) if turned else (frame.width, frame.height)


def as_pixels(frame: av.VideoFrame, size_px: tuple[int, int] | None = None) -> Pixels:
    """Upright RGB, stretched to `size_px` if that is given."""
    image: cv2.typing.MatLike = np.rot90(
        np.asarray(frame.to_ndarray(format="rgb24"), np.uint8), round(frame.rotation / 90)
    )
    if size_px is not None and upright_size_px(frame) != size_px:
        image = cv2.resize(image, size_px, interpolation=cv2.INTER_AREA)
    return np.ascontiguousarray(image, np.uint8)
