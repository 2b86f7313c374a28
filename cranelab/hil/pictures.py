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
    stored = np.asarray(frame.to_ndarray(format="rgb24"), np.uint8)
    image = upright(progressive(stored, frame), frame)
    if size_px is not None and upright_size_px(frame) != size_px:
        return np.asarray(cv2.resize(image, size_px, interpolation=cv2.INTER_AREA), np.uint8)
    return image


def progressive(image: Pixels, frame: av.VideoFrame) -> Pixels:
    """An interlaced frame's top field alone, since the other was taken at another moment."""
    if not frame.interlaced_frame:
        return image
    top = image[::2]
    whole = np.repeat(top, 2, axis=0)
    whole[1:-1:2] = (top[:-1].astype(np.uint16) + top[1:]) // 2
    return whole[: len(image)]


def upright(image: Pixels, frame: av.VideoFrame) -> Pixels:
    """Mirrored and turned as the frame's display matrix says."""
    image = image[::-1] if _is_mirrored(frame) else image  # the rotation is that of the x axis
    return np.ascontiguousarray(np.rot90(image, round(frame.rotation / 90)))


def _is_mirrored(frame: av.VideoFrame) -> bool:
    try:
        matrix = frame.side_data["DISPLAYMATRIX"]
    except (KeyError, ValueError):  # PyAV raises the second if any entry is of a kind new to it
        return False
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    return a * d < b * c
