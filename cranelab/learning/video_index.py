"""The true number and time of each frame in a video file, and the frames that it has lost.

A gap in the times may be a loss or a variable frame rate. The counters of H.264 and H.265 settle
which. Where there are none to compare, a gap in an otherwise steady rate is a loss.
"""

import math
import statistics
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, groupby, pairwise
from typing import Any

import av
from av.container import InputContainer

from cranelab.learning.video_headers import Count, PictureCounter, listing

_NEIGHBOURS = 4  # intervals on each side, that say what the rate is
_STEADY_SHARE = 0.75  # of them, which must agree
_JITTER = 0.25  # of an interval
_MAX_LOST_SHARE = 0.1  # with more gaps than this in its times, a video has a variable rate
_SLACK_FRAMES = 2  # by which a header may overstate the length
_REORDERED_TAIL = 4  # the last packets of a file, whose B-frames a clean cut may have taken
_VP8_SHOWN = 0x10


@dataclass(slots=True, kw_only=True)
class Entry:
    packet: int  # its place in the order of decoding
    sequence: int  # one more at each key frame
    count: Count | None
    shown_s: float | None
    decoded_s: float | None
    time_s: float | None = None  # from the first frame
    number: int = 0
    refers_back: bool = False  # to the sequence before its own


@dataclass(frozen=True, slots=True, kw_only=True)
class Index:
    entries: list[Entry]  # in the order of display, if the file gives it
    is_ordered: bool  # if not, only the decoder knows which frame comes next
    missing: list[range]  # the numbers of frames that are not in the file
    broken: dict[int, int]  # by sequence, the first packet that rests on lost or faulty data
    is_cut_short: bool


def index_of(container: InputContainer, stream: av.VideoStream, rate_hz: Fraction) -> Index:
    """It reads the file to its end, and decodes nothing."""
    entries, broken, end_s = _read_packets(container, stream)
    is_timed = av.format.Flags.no_timestamps not in av.format.Flags(container.format.flags)
    is_counted = any(entry.count for entry in entries)
    # AVI has only the times of decoding, and its empty slots say that a picture is held.
    is_avi = container.format.name == "avi"
    if is_avi or (is_counted and not is_timed) or any(entry.shown_s is None for entry in entries):
        times_s = [entry.decoded_s for entry in entries]
        if is_ordered := all(entry.count or not entry.sequence for entry in entries):
            entries.sort(key=lambda one: (one.sequence, one.count.order if one.count else 0))
        is_clocked = is_counted and is_ordered and not _is_reordered(entries)
    else:
        entries.sort(key=lambda entry: (entry.sequence, entry.shown_s))
        times_s, is_clocked, is_ordered = [entry.shown_s for entry in entries], True, True
    intervals_s = _set_times(entries, times_s, rate_hz) if is_timed else []
    _mark_open_sequences(entries)
    losses = (
        _losses(entries, intervals_s if is_clocked else [])
        if is_ordered
        else [0] * (len(entries) - 1)
    )
    missing = []
    for (before, after), lost in zip(pairwise(entries), losses, strict=True):
        after.number = before.number + 1 + lost
        if lost:
            missing.append(range(before.number + 1, after.number))
    is_cut_short = end_s is None or end_s < _promised_s(container, stream) - _SLACK_FRAMES / rate_hz
    return Index(
        entries=entries,
        is_ordered=is_ordered,
        missing=missing,
        broken=broken,
        is_cut_short=is_cut_short,
    )


def _read_packets(
    container: InputContainer, stream: av.VideoStream
) -> tuple[list[Entry], dict[int, int], float | None]:
    """The frames to be shown, where each sequence breaks, and when the file ends, if it is read."""
    entries: list[Entry] = []
    broken: dict[int, int] = {}
    place, sequence, end_s = -1, 0, -math.inf
    codec = stream.codec_context.name
    own_length = container.format.name.startswith(("mov", "avi"))
    with listing() as lines:
        counter = PictureCounter(stream, lines)
        for packet in _packets(container, stream if own_length else None):
            if packet is None:
                return entries, broken, None
            shown_s, decoded_s, lasts_s = (
                None if ticks is None or not packet.size else float(ticks * packet.time_base)
                for ticks in (packet.pts, packet.dts, packet.duration)
            )
            if known_s := [time_s for time_s in (shown_s, decoded_s) if time_s is not None]:
                end_s = max(end_s, max(known_s) + (lasts_s or 0.0))
            if packet.stream is not stream or not packet.size:
                continue
            place += 1
            is_key, is_corrupt = packet.is_keyframe, packet.is_corrupt
            # An edit list hides frames that are only there for others to refer to.
            is_hidden = packet.is_discard or (codec == "vp8" and not bytes(packet)[0] & _VP8_SHOWN)
            count = counter.count(packet)
            sequence += count.starts_sequence if count else is_key
            if is_corrupt or (count and count.follows_loss):
                broken.setdefault(sequence, place)
            if not (is_hidden or (count and count.is_no_frame)):
                entries.append(
                    Entry(
                        packet=place,
                        sequence=sequence,
                        count=count,
                        shown_s=shown_s,
                        decoded_s=decoded_s,
                    )
                )
    return entries, broken, end_s


def _packets(
    container: InputContainer, only: av.VideoStream | None
) -> Iterator["av.Packet[Any] | None"]:
    """The last is None if the file cannot be read to its end."""
    try:
        yield from container.demux(only) if only else container.demux()
    except av.FFmpegError:
        yield None


def _promised_s(container: InputContainer, stream: av.VideoStream) -> float:
    """The time of the end, where the header states it and FFmpeg has not worked it out."""
    name = container.format.name
    if name == "avi":
        return float(stream.frames * (stream.time_base or 0))
    if name.startswith("mov"):
        return float((stream.duration or 0) * (stream.time_base or 0))
    if name.startswith(("matroska", "asf", "flv")):
        return (container.duration or 0) / av.time_base
    return -math.inf


def _is_reordered(entries: list[Entry]) -> bool:
    return any(after.packet < before.packet for before, after in pairwise(entries))


def _set_times(entries: list[Entry], times_s: list[float | None], rate_hz: Fraction) -> list[float]:
    """Returns the intervals between them, or none unless every frame has a time."""
    known_s = [time_s for time_s in times_s if time_s is not None]
    if not entries or len(known_s) < len(entries):
        return []
    intervals_s = [after - before for before, after in pairwise(known_s)]
    # A recorder's clock may be set back, and recordings may be joined.
    forward_s = (one_s if one_s > 0 else float(1 / rate_hz) for one_s in intervals_s)
    for entry, time_s in zip(entries, accumulate(forward_s, initial=0.0), strict=True):
        entry.time_s = time_s
    return intervals_s


def _mark_open_sequences(entries: list[Entry]) -> None:
    """B-frames shown before their key frame refer back, and so does all of a gradual refresh."""
    for _, group in groupby(entries, lambda entry: entry.sequence):
        members = list(group)
        at, key = min(enumerate(members), key=lambda pair: pair[1].packet)
        for entry in members if key.count and key.count.refreshes else members[:at]:
            entry.refers_back = True


def _losses(entries: list[Entry], intervals_s: list[float]) -> list[int]:
    """How many frames are missing between each one and the next."""
    by_count = _skipped_counts(entries)
    by_clock = _skipped_times(intervals_s) if intervals_s else [None] * len(by_count)
    pairs = list(zip(by_count, by_clock, strict=True))
    usual_s = statistics.median_low(intervals_s or [0.0])
    unusual = len(intervals_s) - _count_near(usual_s, intervals_s)
    rate_varies = unusual > max(_MAX_LOST_SHARE * len(intervals_s), _NEIGHBOURS) or any(
        counted == 0 and timed for counted, timed in pairs
    )
    losses = []
    for counted, timed in pairs:
        if counted is None:
            losses.append(0 if rate_varies else timed or 0)
        else:  # the counters wrap, so the clock knows better how many
            losses.append(counted if timed is None or not counted else timed)
    if _is_reordered(entries):
        first_of_tail = max(entry.packet for entry in entries) - _REORDERED_TAIL + 1
        for at in range(max(len(losses) - _REORDERED_TAIL, 0), len(losses)):
            if entries[at + 1].packet >= first_of_tail:
                losses[at] = 0
    return losses


def _skipped_counts(entries: list[Entry]) -> list[int | None]:
    """None across a key frame, where the count starts afresh, and where it says nothing sure."""
    rises = [
        after.count.order - before.count.order
        if before.count and after.count and before.sequence == after.sequence
        else None
        for before, after in pairwise(entries)
    ]
    tally = Counter(rise for rise in rises if rise and rise > 0)
    step, steps = max(tally.items(), key=lambda pair: pair[1], default=(1, 0))
    if steps < _STEADY_SHARE * tally.total():
        return [None] * len(rises)
    skipped = [
        rise // step - 1 if rise and rise > 0 and not rise % step else None for rise in rises
    ]
    restarts = {
        one.sequence
        for one in entries
        if one.count and one.count.starts_sequence and one.count.follows_loss
    }
    for at, (before, after) in enumerate(pairwise(entries)):
        if after.count and after.sequence != before.sequence and after.sequence in restarts:
            skipped[at] = max(after.count.order // step, 1)  # from the key frame that was lost
    return skipped


def _count_near(usual_s: float, intervals_s: list[float]) -> int:
    return sum(abs(one_s - usual_s) < _JITTER * usual_s for one_s in intervals_s)


def _skipped_times(intervals_s: list[float]) -> list[int | None]:
    """None where the rate is not steady."""
    skipped: list[int | None] = []
    for at, interval_s in enumerate(intervals_s):
        near_s = (
            intervals_s[max(at - _NEIGHBOURS, 0) : at] + intervals_s[at + 1 : at + 1 + _NEIGHBOURS]
        )
        usual_s = statistics.median_low(near_s or [0.0])
        is_steady = _count_near(usual_s, near_s) >= max(_STEADY_SHARE * len(near_s), 2)
        skipped.append(
            max(math.floor(interval_s / usual_s + _JITTER) - 1, 0) if is_steady else None
        )
    return skipped
