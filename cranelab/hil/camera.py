"""A real camera: a thread reads all that it sends, and keeps only the newest frame."""

import logging
import math
import threading
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self
from urllib.parse import quote

import av
import numpy as np
from av.container import InputContainer

from cranelab.core.log_routing import in_this_context
from cranelab.core.signals import Frame, Health
from cranelab.hil.camera_config import PASSWORD_PLACE, CameraConfig
from cranelab.hil.fields import secret
from cranelab.hil.liveness import Coding, Liveness
from cranelab.hil.pictures import FILE_OPTIONS, as_pixels, upright_size_px
from cranelab.hil.rtcp import UNPROVEN, LatencyProof, SenderClock
from cranelab.hil.stamps import Stamps

FIRST_FRAME_S = 6.0
_OPEN_S, _SILENT_S = 3.0, 1.5
_BACK_OFF_S = (0.2, 0.5, 1.0, 2.0)
_HOPELESS_S = 3.0  # this far behind, a new connection is the quicker way to catch up
_EARLY = 0.75  # of the period, so that a stream at just the wanted rate loses no frame to jitter
_FROZEN_AFTER = 3  # repeats in a row
_RTSP_OPTIONS = {
    "rtsp_transport": "tcp",
    "probesize": "32",
    "analyzeduration": "0",
    # With a second track, FFmpeg would time the frames by the camera's wall clock, steps and all.
    "allowed_media_types": "video",
}
_MAX_PIXELS = {"max_pixels": str(8192 * 8192)}

_log = logging.getLogger(__name__)


@dataclass(slots=True)
class Counts:
    received: int = 0
    used: int = 0
    reconnects: int = 0


class StreamCamera:
    """A `Camera` on the monotonic clock. A file plays once, at its own pace, from `play`."""

    def __init__(
        self,
        config: CameraConfig,
        rate_hz: float,
        on_packet: Callable[[float, bytes], None] | None = None,
        *,
        is_fixed: bool = False,
    ) -> None:
        """`on_packet` is given an H.264 network stream as it comes, with its capture times.

        A camera that `is_fixed` has no motion to show that it is live, and must prove it.
        """
        assert config.lens is not None
        lens = config.lens.model
        self._config, self._period_s, self._on_packet = config, _EARLY / rate_hz, on_packet
        self._source, self._wanted_px = _with_login(config), (lens.width_px, lens.height_px)
        self.counts = Counts()
        self.size_px: tuple[int, int] | None = None
        self.late_s = 0.0
        self.trouble = "it sends no frames"  # empty while it sends sound ones
        self._logged_trouble = self.trouble
        self.passes_packets = False
        self.latency = LatencyProof(
            (config.latency_ms or 0.0) / 1000, trusts_wall_clock=bool(config.trust_rtcp_clock)
        )
        self.liveness = Liveness(config.beacon_share, rate_hz) if is_fixed else None
        self._newest: tuple[float, av.VideoFrame, Health | None] | None = None
        self._frame: Frame | None = None
        self._looked_s, self._repeats = -math.inf, 0
        self._key_luma, self._since_key, self._key_frames_repeat = 0, 0, False
        self._closing, self._playing = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=in_this_context(self._run), daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._closing.set()
        self._playing.set()
        self._thread.join(_OPEN_S + _SILENT_S)

    def wait(self, until_s: float) -> None:
        """For the first frame, or for a reason that there will be none."""
        while self.size_px is None and self.counts.reconnects < 2 and time.monotonic() < until_s:
            time.sleep(0.02)

    @property
    def awaits_report(self) -> bool:
        """Whether it sends frames over RTSP, on whose latency RTCP has yet to speak."""
        is_sending = self._config.kind == "rtsp" and self.trouble in ("", UNPROVEN)
        return is_sending and not self.latency.is_proved

    def play(self) -> None:
        self._playing.set()

    def latest(self, now_s: float) -> Frame | None:
        newest, last = self._newest, self._frame
        if newest and newest[0] >= self._looked_s + self._period_s:
            self._looked_s, image = newest[0], as_pixels(newest[1], self._wanted_px)
            # An encoder repeats a still scene now and then. That is no news, and no fault yet.
            repeats = last and newest[2] is None and np.array_equal(image, last.image)
            self._repeats = self._repeats + 1 if repeats else 0
            if not 0 < self._repeats < _FROZEN_AFTER:
                self._frame = Frame(captured_s=newest[0], image=image, health=newest[2])
                self.counts.used += 1
        return self._frame

    def _run(self) -> None:
        failures = 0
        while not self._closing.is_set():
            received, began_s = self.counts.received, time.monotonic()
            try:
                with self._open() as container:
                    self._read(container)
                self.trouble = "its stream ended"
            except av.FFmpegError as error:  # the whole of its text has the password
                # FFmpeg reports a server that never answers as invalid data.
                mute = self.counts.received == received and time.monotonic() - began_s >= _OPEN_S
                self.trouble = _explained(error, mute=mute)
            except (OSError, ValueError, IndexError):
                self.trouble = "it has no video that can be read"
            if not self._closing.is_set():
                self._log_trouble()
            if self._config.kind == "file" and self.counts.received:
                return
            if self._config.kind == "rtsp" and self.counts.received:
                self.latency.lose_connection()
            failures = 0 if self.counts.received > received else failures + 1
            self.counts.reconnects += 1
            self._closing.wait(_BACK_OFF_S[min(failures, len(_BACK_OFF_S) - 1)])

    def _open(self) -> InputContainer:
        if self._config.kind == "file":
            return av.open(f"file:{self._source}", options=FILE_OPTIONS | _MAX_PIXELS)
        kind, options = "rtsp", _RTSP_OPTIONS
        if self._config.kind == "usb":
            kind, options = "v4l2", v4l2_options(self._config)
        return av.open(self._source, "r", kind, dict(options), timeout=(_OPEN_S, _SILENT_S))

    def _read(self, container: InputContainer) -> None:
        stream, is_file = container.streams.video[0], self._config.kind == "file"
        codec = stream.codec_context
        codec.thread_count = 1  # each further thread holds a frame back
        codec.options = dict(_MAX_PIXELS)
        stamps, sender = Stamps((self._config.latency_ms or 0.0) / 1000), SenderClock()
        coding = Coding(codec.name)
        on_packet = (
            self._on_packet if self._config.kind == "rtsp" and codec.name == "h264" else None
        )
        self.passes_packets, began_s, keyed = on_packet is not None, None, False
        for packet in container.demux(stream):
            if self._closing.is_set() or stamps.late_s > _HOPELESS_S:
                return
            if not (keyed := keyed or packet.is_keyframe):
                continue  # pictures before the first key frame are smears
            if is_file:
                for frame in packet.decode():
                    began_s = self._play(frame, began_s, coding.is_afresh(packet, frame))
                continue
            if not packet.size:
                continue
            sent = packet.dts if packet.pts is None else packet.pts
            stream_s = (
                None if sent is None or not stream.time_base else float(sent * stream.time_base)
            )
            captured_s = stamps.captured_s(time.monotonic(), stream_s)
            if sent_at := sender.time_of(packet):
                stamps.correct(earlier_s := self.latency.note(captured_s, sent_at))
                captured_s -= earlier_s
            self.late_s = stamps.late_s
            if on_packet:
                on_packet(captured_s, (codec.extradata or b"") * packet.is_keyframe + bytes(packet))
            packet.pts = round(captured_s * 1e9)  # it follows the picture through any reordering
            for frame in packet.decode():
                self._keep((frame.pts or 0) / 1e9, frame, coding.is_afresh(packet, frame))

    def _play(self, frame: av.VideoFrame, began_s: float | None, is_afresh: bool) -> float:
        """Returns when the file's time 0 was."""
        if began_s is None:
            self._fits(frame)
            self._playing.wait()
            began_s = time.monotonic() - (frame.time or 0.0)
        self._closing.wait(max(began_s + (frame.time or 0.0) - time.monotonic(), 0))
        captured_s = began_s + (frame.time or 0.0) - (self._config.latency_ms or 0.0) / 1000
        self._keep(captured_s, frame, is_afresh)
        return began_s

    def _keep(self, captured_s: float, frame: av.VideoFrame, is_afresh: bool) -> None:
        self.counts.received += 1
        health = None
        if self.liveness:
            health = self.liveness.judge(captured_s, frame, is_coded_afresh=is_afresh)
        elif frame.key_frame:
            # Between key frames an encoder refines even a frozen picture, but each starts afresh.
            luma = zlib.crc32(frame.to_ndarray(format="gray").tobytes())
            self._key_frames_repeat = luma == self._key_luma and self._since_key > 0
            self._key_luma, self._since_key = luma, 0
        else:
            self._since_key += 1
        if self._fits(frame) and not (frame.is_corrupt or self._key_frames_repeat):
            self._newest = captured_s, frame, health

    def _fits(self, frame: av.VideoFrame) -> bool:
        size_px, wanted_px = upright_size_px(frame), self._wanted_px
        same_shape = math.isclose(
            size_px[0] / size_px[1], wanted_px[0] / wanted_px[1], rel_tol=0.01
        )
        if size_px == wanted_px or (self._config.rescale and same_shape):
            self.trouble = self.latency.trouble
        else:
            sizes = "its frames are {}×{} px, and its calibration is for {}×{}"
            hint = "; if they show the same view, and no crop, set rescale: true"
            self.trouble = sizes.format(*size_px, *wanted_px) + (hint if same_shape else "")
        self.size_px = size_px
        self._log_trouble()
        return not self.trouble

    def _log_trouble(self) -> None:
        """Each change of it. The source holds no password."""
        if self.trouble != self._logged_trouble:
            self._logged_trouble = self.trouble
            level = logging.WARNING if self.trouble else logging.INFO
            _log.log(level, "camera %s: %s", self._config.source, self.trouble or "it sends frames")


def v4l2_options(config: CameraConfig) -> dict[str, str]:
    assert config.lens is not None
    options = {
        "video_size": None if config.rescale else "{}x{}".format(*config.lens.size_px or ()),
        "input_format": config.pixel_format,
        "framerate": config.capture_hz and f"{config.capture_hz:g}",
    }
    return {name: value for name, value in options.items() if value}


def _with_login(config: CameraConfig) -> str:
    if not config.password_env:
        return config.source
    password = quote(secret(config.password_env), safe="")
    login = f"{quote(config.user, safe='')}:{password}@" if config.user else ""
    return config.source.replace(PASSWORD_PLACE, password).replace("://", f"://{login}", 1)


def _explained(error: av.FFmpegError, *, mute: bool) -> str:
    if isinstance(error, av.ExitError | av.TimeoutError) or (
        mute and isinstance(error, av.InvalidDataError)
    ):
        return "it has gone silent"
    if isinstance(error, av.HTTPUnauthorizedError):
        return "it refuses this user and password"
    return f"it cannot be read ({error.strerror})"
