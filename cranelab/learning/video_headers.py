"""What a video's headers state and PyAV does not show, taken from FFmpeg's own listings."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import av
import av.logging

Listing = list[tuple[int, str, str]]  # each line's level, source and text

_FIELD = re.compile(r"\d+ +(\w+)\S* +[01]+ = (-?\d+)")  # its bit, name, bits and value
_CROP = re.compile(r"frame cropping: *(\d+)/(\d+)/(\d+)/(\d+)", re.IGNORECASE)
_INTRA_SLICE = 2  # in both codecs; H.264 may add 5
_H264_RESET = ("memory_management_control_operation", "5")  # all counts start again


class Crop(NamedTuple):
    left_px: int = 0
    right_px: int = 0
    top_px: int = 0
    bottom_px: int = 0


class Count(NamedTuple):
    """Where an H.264 or H.265 picture says that it stands."""

    order: int  # of display, from the start of its sequence; the encoder chooses the step
    starts_sequence: bool = False  # it is a key frame, or the first after one that was lost
    follows_loss: bool = False  # a picture that it may refer to is not in the file
    is_no_frame: bool = False  # it is a frame's second field, or has no slice
    refreshes: bool = False  # it is flagged as a key frame, but only begins a gradual refresh


@contextmanager
def listing() -> Iterator[Listing]:
    level = av.logging.get_level()
    av.logging.set_level(av.logging.INFO)
    try:
        with av.logging.Capture() as lines:
            yield lines
    finally:
        av.logging.set_level(level)


def stated_crop(stream: av.VideoStream) -> Crop:
    """The container's, such as MP4's clean aperture. The decoder applies the codec's own."""
    with listing():
        summary = stream.container.dumps_format()
    sections = re.split(r"\n +Stream #0:(\d+)", summary)
    own = dict(zip(sections[1::2], sections[2::2], strict=True)).get(str(stream.index), "")
    return Crop(*map(int, found.groups())) if (found := _CROP.search(own)) else Crop()


class PictureCounter:
    """Follows the counters in slice headers, since a decoder hides a lost frame of H.264."""

    def __init__(self, stream: av.VideoStream, lines: Listing) -> None:
        self._lines, self._tracer = lines, None
        self._settings: dict[str, int] = {}
        self._reference_num: int | None = None
        self._first_field_num: int | None = None
        self._orders: set[int] = set()
        self._order = 0
        if stream.codec_context.name in ("h264", "hevc"):
            with suppress(av.FFmpegError):
                self._tracer = av.BitStreamFilterContext("trace_headers", stream)

    def count(self, packet: "av.Packet[av.VideoStream]") -> Count | None:
        """None for other codecs, and for headers that cannot be read. It empties the packet."""
        is_flagged, header = packet.is_keyframe, self._first_slice(packet)
        # The rare type 1 derives its order from tables in the parameter set.
        if header is None or self._settings.get("pic_order_cnt_type") == 1:
            self._reference_num = None
            return None
        if not header:
            return Count(self._order, is_no_frame=True)
        frame_num = header.get("frame_num", 0)
        if header.get("field_pic_flag") and self._first_field_num == frame_num:
            self._first_field_num = None
            return Count(self._order, is_no_frame=True)
        is_half = header.get("field_pic_flag") and not header.get("both_fields")
        self._first_field_num = frame_num if is_half else None
        # Some muxers flag every frame as a key frame, and some none.
        is_key = "idr_pic_id" in header or (
            is_flagged and bool(header["slice_type"] % 5 == _INTRA_SLICE or header["refreshes"])
        )
        lost = self._lost_references(header, is_key)
        bits = self._settings.get("log2_max_pic_order_cnt_lsb_minus4", 0) + 4
        low = header.get("pic_order_cnt_lsb", header.get("slice_pic_order_cnt_lsb"))
        if low is None:  # it is shown in the order of decoding
            low, order = frame_num, self._order + 1 + lost
            lost_key = lost > frame_num > 0  # of the two readings, that with fewer frames lost
        else:
            half = 2 ** (bits - 1)
            order = self._order + (low - self._order + half) % (2 * half) - half
            lost_key = order in self._orders and not header.get("field_pic_flag")
        resets = bool(header.get("resets"))
        if starts_sequence := is_key or lost_key or resets:
            order, self._orders = 0 if resets else low, set()
        self._order = order
        self._orders.add(order)
        follows_loss = bool(lost) or (lost_key and not (is_key or resets))
        return Count(order, starts_sequence, follows_loss, refreshes=bool(header["refreshes"]))

    def _lost_references(self, header: dict[str, int], is_key: bool) -> int:
        """H.264's frame_num rises by one after each picture that others may refer to."""
        if "frame_num" not in header or self._settings.get("gaps_in_frame_num_allowed_flag"):
            return 0
        frame_num, last = header["frame_num"], self._reference_num
        self._reference_num = 0 if header.get("resets") else frame_num - (not header["nal_ref_idc"])
        if is_key or last is None or last == frame_num:
            return 0
        return (frame_num - last - 1) % 2 ** (self._settings["log2_max_frame_num_minus4"] + 4)

    def _first_slice(self, packet: "av.Packet[av.VideoStream]") -> dict[str, int] | None:
        """Its header's fields; empty if the packet has no slice, and None if that is unknown."""
        is_read = False
        if self._tracer:
            with suppress(av.FFmpegError):  # it is stricter than the decoder
                self._tracer.filter(packet)
                is_read = True
        slices: list[dict[str, int]] = []
        extras: dict[str, int] = {}
        section = extras
        for _, source, text in self._lines:
            if source != "trace_headers":
                continue
            if field := _FIELD.match(text):
                section[field[1]] = int(field[2])
                if field.groups() == _H264_RESET:
                    section["resets"] = True
            elif text.startswith("Slice"):
                slices.append(section := {})
            else:
                section = self._settings if text.startswith("Sequence Parameter") else extras
        self._lines.clear()
        if not is_read:
            return None
        both_fields = len({one.get("bottom_field_flag") for one in slices}) > 1
        refreshes = any(extras.get(key) for key in ("recovery_frame_cnt", "recovery_poc_cnt"))
        return slices[0] | {"both_fields": both_fields, "refreshes": refreshes} if slices else {}
