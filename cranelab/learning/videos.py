"""Users' video files, read one frame at a time."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.reformatter import ColorPrimaries, ColorTrc, VideoReformatter

from cranelab.core.errors import InputError
from cranelab.core.text import listed
from cranelab.core.units import Pixels
from cranelab.hil.pictures import FILE_OPTIONS, progressive, upright
from cranelab.learning.images import MAX_PIXELS, refuse_if_too_large
from cranelab.learning.video_headers import stated_crop
from cranelab.learning.video_index import Entry, Index, index_of

SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".flv", ".mxf"),
    *(".mpg", ".mpeg", ".vob", ".ts", ".mts", ".m2ts", ".dav", ".ogv", ".y4m", ".ivf"),
    *(".h264", ".264", ".avc", ".h265", ".265", ".hevc", ".m2v", ".mjpg", ".mjpeg"),
)

_PIXEL_LIMIT = {"max_pixels": str(MAX_PIXELS)}
# These hold all their own data, as a live camera's formats do, but need not have times.
_MORE_FORMATS = "flv,mxf,dhav,ogg,yuv4mpegpipe,ivf,h264,hevc,m4v,mpegvideo,mjpeg,mpjpeg,jpeg_pipe"
_OPTIONS = (
    FILE_OPTIONS
    | _PIXEL_LIMIT
    | {"format_whitelist": f"{FILE_OPTIONS['format_whitelist']},{_MORE_FORMATS}"}
)
_STILL = Disposition.attached_pic | Disposition.timed_thumbnails
_HIGH_DYNAMIC_RANGE = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
_USUAL_RATE_HZ = Fraction(25)
_HELD_FRAMES = 3  # B-frames come out before the frame that they rest on is known to be sound


class Frame(NamedTuple):
    image: Pixels  # RGB, as a player shows it
    number: int  # frames that were lost count too
    time_s: float | None  # from the first frame; a raw stream has no times


@dataclass(frozen=True, slots=True, kw_only=True)
class Video:
    frames: Iterator[Frame]  # the sound ones; after the last, `InputError` names any others
    count: int
    rate_hz: Fraction


@contextmanager
def read_video(path: Path) -> Iterator[Video]:
    with _opened(path) as (container, stream):
        rate = stream.average_rate or stream.guessed_rate or _USUAL_RATE_HZ
        rate_hz = Fraction(rate.numerator, rate.denominator)
        index = index_of(container, stream, rate_hz)
    with _opened(path) as (container, stream):
        yield Video(
            frames=_frames(path, container, stream, index),
            count=len(index.entries),
            rate_hz=rate_hz.limit_denominator(1001) or _USUAL_RATE_HZ,
        )


@contextmanager
def _opened(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    try:
        container = av.open(f"file:{path}", options=dict(_OPTIONS))
    except av.FFmpegError as error:
        with path.open("rb") as file:
            found = f"it begins {start!r}" if (start := file.read(12)) else "it is empty"
        raise InputError(f"{path}: cannot be read as a video: {error.strerror}; {found}") from error
    with container:
        if not (tracks := _tracks(container)):
            found = listed(f"a track of {stream.type}" for stream in container.streams)
            raise InputError(f"{path}: has no video that can be decoded; it has {found}")
        stream = max(tracks, key=lambda track: math.prod(_size_px(track)))
        refuse_if_too_large(path, *_size_px(stream))
        stream.codec_context.options = dict(_PIXEL_LIMIT)  # the size can change along the way
        stream.codec_context.thread_count = 1  # with more, H.264 does not flag what it patched
        yield container, stream


def _tracks(container: InputContainer) -> list[av.VideoStream]:
    return [
        stream
        for stream in container.streams.video
        if stream.codec_context is not None and not stream.disposition & _STILL
    ]


def _size_px(track: av.VideoStream) -> tuple[int, int]:
    return track.codec_context.width, track.codec_context.height


def _frames(
    path: Path, container: InputContainer, stream: av.VideoStream, index: Index
) -> Iterator[Frame]:
    waiting = {entry.packet: entry for entry in index.entries}
    broken, as_shown = dict(index.broken), _display(path, stream)
    held: deque[tuple[Entry, av.VideoFrame]] = deque()

    def released(kept: int) -> Iterator[Frame]:
        while len(held) > kept:
            entry, frame = held.popleft()
            if not _rests_on_damage(entry, broken):
                waiting.pop(entry.packet, None)
                yield Frame(as_shown(frame), entry.number, entry.time_s)

    for turn, (place, frame) in enumerate(_decoded(container, stream)):
        if (entry := waiting.get(place if index.is_ordered else turn)) is None:
            continue
        if frame is None or frame.is_corrupt:
            broken[entry.sequence] = min(entry.packet, broken.get(entry.sequence, entry.packet))
        else:
            held.append((entry, frame))
        yield from released(_HELD_FRAMES)
    yield from released(0)
    if not index.entries:
        raise InputError(f"{path}: has no frames")
    problems = _damage(index, waiting.values(), broken)
    if others := [track for track in _tracks(container) if track is not stream]:
        sizes = listed(f"{width}×{height} px" for width, height in map(_size_px, others))
        problems.append(f"only its largest track was read; it also has {sizes}")
    if problems:
        raise InputError(f"{path}: {'; '.join(problems)}")


def _rests_on_damage(entry: Entry, broken: dict[int, int]) -> bool:
    inherits = entry.refers_back and entry.sequence - 1 in broken
    return inherits or entry.packet >= broken.get(entry.sequence, math.inf)


def _decoded(
    container: InputContainer, stream: av.VideoStream
) -> Iterator[tuple[int, av.VideoFrame | None]]:
    """Each frame with its packet's place, and None for a packet that the decoder refuses."""
    with suppress(av.FFmpegError):  # the index has met the same error
        for place, packet in enumerate(one for one in container.demux(stream) if one.size):
            packet.pts = place  # it follows the picture through any reordering
            try:
                frames = stream.decode(packet)
            except av.FFmpegError:
                yield place, None
            else:
                yield from ((frame.pts or 0, frame) for frame in frames)
    with suppress(av.FFmpegError):  # what it does not give up stays unseen
        yield from ((frame.pts or 0, frame) for frame in stream.decode())


def _damage(index: Index, unseen: Iterable[Entry], broken: dict[int, int]) -> list[str]:
    # Some codecs have packets that only repeat a picture, and so give no frame.
    spoilt = [
        entry.number
        for entry in unseen
        if entry.count or entry.sequence == 0 or _rests_on_damage(entry, broken)
    ]
    causes = []
    if index.missing:
        causes.append(f"the file lacks {_numbers(index.missing)}")
    if spoilt:
        runs = np.split(spoilt, np.flatnonzero(np.diff(spoilt) > 1) + 1)
        left_out = _numbers([range(run[0], run[-1] + 1) for run in runs])
        causes.append(f"{left_out} could not be decoded soundly")
    if causes:
        first = min([*(gap.start for gap in index.missing), *spoilt])
        causes[0] = f"damaged at frame {first}: {causes[0]}"
    if index.is_cut_short:
        causes.append(
            f"cut short at frame {index.entries[-1].number + 1}: its header promises more"
        )
    return causes


def _numbers(runs: list[range]) -> str:
    noun = "frame" if sum(map(len, runs)) == 1 else "frames"
    return f"{noun} {listed(run[0] if len(run) == 1 else f'{run[0]} to {run[-1]}' for run in runs)}"


def _display(path: Path, stream: av.VideoStream) -> Callable[[av.VideoFrame], Pixels]:
    """From a decoded frame to the picture that the file's header describes."""
    crop, aspect = stated_crop(stream), stream.sample_aspect_ratio or 1
    reformatter = VideoReformatter()  # it keeps its tables, which take a second to make

    def as_shown(frame: av.VideoFrame) -> Pixels:
        if 1 < frame.rotation % 90 < 89:
            cause = f"its header turns it by {frame.rotation}°, and only quarter turns are read"
            raise InputError(f"{path}: {cause}")
        is_hdr = frame.color_trc in _HIGH_DYNAMIC_RANGE
        rgb = reformatter.reformat(
            frame,
            format="rgb24",
            dst_color_trc=ColorTrc.BT709 if is_hdr else None,
            dst_color_primaries=ColorPrimaries.BT709 if is_hdr else None,
        )
        image = progressive(np.asarray(rgb.to_ndarray(), np.uint8), frame)
        image = image[crop.top_px : -crop.bottom_px or None, crop.left_px : -crop.right_px or None]
        size_px = round(image.shape[1] * aspect), image.shape[0]
        if not min(size_px):
            raise InputError(f"{path}: its crop and aspect ratio leave nothing of the picture")
        refuse_if_too_large(path, *size_px)
        if aspect != 1:
            image = np.asarray(cv2.resize(image, size_px), np.uint8)
        return upright(image, frame)

    return as_shown
