"""Users' video files, read and written one frame at a time."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from cranelab.core.errors import InputError
from cranelab.core.units import Pixels
from cranelab.hil.pictures import FILE_OPTIONS, as_pixels
from cranelab.learning.images import MAX_PIXELS, refuse_if_too_large

SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".ts", ".mts", ".wmv")

_PIXEL_LIMIT = {"max_pixels": str(MAX_PIXELS)}
_USUAL_RATE_HZ = Fraction(25)


@dataclass(frozen=True, slots=True, kw_only=True)
class Video:
    frames: Iterator[Pixels]  # upright RGB; raises `InputError` where the file is damaged
    count: int | None  # not every container says
    rate_hz: Fraction


@contextmanager
def read_video(path: Path) -> Iterator[Video]:
    try:
        container = av.open(
            f"file:{path}", options=FILE_OPTIONS | _PIXEL_LIMIT, metadata_errors="replace"
        )
    except av.FFmpegError as error:
        raise InputError(f"{path}: cannot be read as a video: {error.strerror}") from error
    with container:
        if not container.streams.video or container.streams.video[0].codec_context is None:
            raise InputError(f"{path}: has no video that can be decoded")
        stream = container.streams.video[0]
        refuse_if_too_large(path, stream.width, stream.height)
        stream.codec_context.options = dict(_PIXEL_LIMIT)  # the size can change along the way
        rate_hz = Fraction(stream.average_rate or stream.guessed_rate or _USUAL_RATE_HZ)
        yield Video(
            frames=_upright(path, container.decode(stream), _ends_s(container, stream, rate_hz)),
            count=stream.frames or None,
            rate_hz=rate_hz.limit_denominator(1001),
        )


def _ends_s(container: InputContainer, stream: av.VideoStream, rate_hz: Fraction) -> float:
    """The least time, from its first frame to its last, that the file's header promises."""
    if container.format.name == "avi":  # its duration is worked out again from what is left
        length_s = float(stream.frames / rate_hz)
    elif stream.duration and stream.time_base:
        length_s = float(stream.duration * stream.time_base)
    else:  # the sound may go on for longer than the picture
        length_s = (container.duration or 0) / av.time_base * (len(container.streams) == 1)
    return 0.9 * length_s - float(2 / rate_hz)


def _upright(path: Path, frames: Iterator[av.VideoFrame], least_s: float) -> Iterator[Pixels]:
    count, first_s, last_s = 0, math.inf, -math.inf
    try:
        for frame in frames:
            yield as_pixels(frame)
            count += 1
            if frame.time is not None:
                first_s, last_s = min(first_s, frame.time), max(last_s, frame.time)
    except av.FFmpegError as error:
        raise InputError(f"{path}: damaged at frame {count}: {error.strerror}") from error
    if not count:
        raise InputError(f"{path}: has no frames")
    if 0 <= last_s - first_s < least_s:
        raise InputError(f"{path}: cut short at frame {count}: its header promises more")


@contextmanager
def write_video(path: Path, rate_hz: Fraction) -> Iterator[Callable[[Pixels], None]]:
    """H.264 at the first frame's size. Without a frame, there is no file."""
    with ExitStack() as stack:
        container = stack.enter_context(av.open(f"file:{path}", "w", format="mp4"))
        options = {"preset": "veryfast", "crf": "22", "threads": "2"}
        stream = container.add_stream("libx264", rate=rate_hz, options=options)
        stream.pix_fmt = "yuv420p"  # every player has it, but it needs even sides

        def write(image: Pixels) -> None:
            image = np.pad(
                image, [(0, image.shape[0] % 2), (0, image.shape[1] % 2), (0, 0)], "edge"
            )
            if not stream.codec_context.is_open:
                stream.height, stream.width = image.shape[:2]
                stack.callback(lambda: container.mux(stream.encode()))
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="rgb24")))

        yield write
