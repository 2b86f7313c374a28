"""Writing an MP4 that every player and browser shows."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO, Protocol

import av
import numpy as np

from cranelab.core.units import Pixels

_TICKS_PER_FRAME = 100
_MAX_HOLD_S = 600.0


class Writer(Protocol):
    def __call__(self, image: Pixels, time_s: float | None = None) -> None:
        """Without a time, it follows the last at the video's rate."""


@contextmanager
def write_video(target: Path | BinaryIO, rate_hz: Fraction, **x264: str) -> Iterator[Writer]:
    """H.264 at the first frame's size. Without a frame, there is no file.

    `x264` are the encoder's options, where they are to differ.
    """
    file = f"file:{target}" if isinstance(target, Path) else target
    with ExitStack() as stack:
        container = stack.enter_context(av.open(file, "w", format="mp4"))
        options = {"preset": "veryfast", "crf": "22", "threads": "2"} | x264
        stream = container.add_stream("libx264", rate=rate_hz, options=options)
        encoder = stream.codec_context
        encoder.pix_fmt = "yuv420p"  # every player has it, but it needs even sides
        encoder.time_base = tick_s = 1 / (rate_hz * _TICKS_PER_FRAME)
        ticks = -_TICKS_PER_FRAME

        def write(image: Pixels, time_s: float | None = None) -> None:
            nonlocal ticks
            image = np.pad(
                image, [(0, image.shape[0] % 2), (0, image.shape[1] % 2), (0, 0)], "edge"
            )
            if not encoder.is_open:
                encoder.height, encoder.width = image.shape[:2]
                stack.callback(lambda: container.mux(stream.encode()))
            step = _TICKS_PER_FRAME if time_s is None else round(time_s / tick_s) - ticks
            ticks += min(max(step, 1), round(_MAX_HOLD_S / tick_s))
            frame = av.VideoFrame.from_ndarray(image, format="rgb24")
            frame.pts, frame.time_base = ticks, tick_s
            container.mux(stream.encode(frame))

        yield write
