"""H.264 streams through MediaMTX, a real RTSP server."""

import contextlib
import json
import os
import queue
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

import av

from cranelab.core.errors import MachineError
from cranelab.core.units import Pixels

_START_S = 10.0
_CLOCK_HZ = 90_000
_MAX_WAITING = 200
_X264 = {"preset": "ultrafast", "tune": "zerolatency", "threads": "1"}
_OTHER_SERVICES = ("rtmp", "hls", "webrtc", "srt")


def find_mediamtx() -> str:
    folders = os.pathsep.join((os.environ.get("PATH", ""), str(Path(sys.executable).parent)))
    if not (program := shutil.which("mediamtx", path=folders)):
        raise MachineError(
            "serving cameras needs the RTSP server mediamtx; run `make rtsp-server`, or put it on"
            " the PATH. With --set perception.holes=ideal, only the drives are served"
        )
    return program


def free_port(host: str) -> int:
    try:
        with socket.create_server((host, 0)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        raise MachineError(f"cannot listen on {host}: {error.strerror}") from None


@contextlib.contextmanager
def rtsp_server(
    host: str, port: int, names: Sequence[str], **more: Any
) -> Iterator[subprocess.Popen[bytes]]:
    """`more` are further keys of its configuration."""
    settings = {
        "rtspAddress": f"{host}:{port}",
        "rtspTransports": ["tcp"],
        "logLevel": "error",
        "readTimeout": "1h",  # a publisher may be compiling, before its first frame
        "paths": {name: {"overridePublisher": False} for name in names},
        **dict.fromkeys(_OTHER_SERVICES, False),
        **more,
    }
    with tempfile.TemporaryDirectory() as folder, open(Path(folder, "log"), "w+") as log:
        (path := Path(folder, "mediamtx.yml")).write_text(json.dumps(settings), "utf-8")
        # In a session of its own, so that Ctrl-C leaves it until its publishers have gone.
        server = subprocess.Popen(
            [find_mediamtx(), path], stdout=log, stderr=log, cwd=folder, start_new_session=True
        )
        try:
            if not _listens(server, host, port):
                log.seek(0)
                raise MachineError(f"mediamtx did not start on {host}:{port}: {log.read().strip()}")
            yield server
        finally:
            server.send_signal(signal.SIGKILL)
            server.wait()


def _listens(server: subprocess.Popen[bytes], host: str, port: int) -> bool:
    until_s = time.monotonic() + _START_S
    while server.poll() is None and time.monotonic() < until_s:
        time.sleep(0.1)
        with contextlib.suppress(OSError), socket.create_connection((host, port), 1):
            return server.poll() is None
    return False


def x264_options(rate_hz: float, bit_rate_kbps: int | None) -> dict[str, str]:
    """A key frame each second, and a constant bit rate or else a fine, constant quantiser."""
    rate = dict.fromkeys(("b", "maxrate", "bufsize"), f"{bit_rate_kbps}k")
    return _X264 | {"g": str(round(rate_hz))} | (rate if bit_rate_kbps else {"qp": "14"})


class Publisher:
    """Each picture leaves a fixed time after it was taken, or as soon after as it can."""

    def __init__(
        self,
        url: str,
        size_px: tuple[int, int],
        rate_hz: float,
        latency_s: float,
        bit_rate_kbps: int | None = None,
    ) -> None:
        self._container = av.open(url, "w", "rtsp", {"rtsp_transport": "tcp"}, timeout=5)
        options = x264_options(rate_hz, bit_rate_kbps)
        rate = Fraction(rate_hz).limit_denominator(1001)
        self._stream = self._container.add_stream("libx264", rate=rate, options=options)
        self._stream.codec_context.width, self._stream.codec_context.height = size_px
        self._stream.codec_context.pix_fmt = "yuv420p"
        self._stream.codec_context.time_base = Fraction(1, _CLOCK_HZ)
        self._container.start_encoding()
        self._latency_s = latency_s
        self._first_s: float | None = None
        self._waiting: queue.Queue[tuple[float, list[av.Packet[Any]]] | None] = queue.Queue(
            _MAX_WAITING
        )
        self._thread = threading.Thread(target=self._send, daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with contextlib.suppress(queue.Full):
            self._waiting.put_nowait(None)
        self._thread.join(self._latency_s + 1)

    def publish(self, image: Pixels, captured_s: float, late_s: float = 0.0) -> None:
        """`captured_s` is on the monotonic clock. A fault may send it `late_s` late."""
        if not self._thread.is_alive():
            raise MachineError("the RTSP server has gone")
        self._first_s = captured_s if self._first_s is None else self._first_s
        frame = av.VideoFrame.from_ndarray(image, format="rgb24")
        frame.pts = round((captured_s - self._first_s) * _CLOCK_HZ)
        self._waiting.put((captured_s + self._latency_s + late_s, self._stream.encode(frame)))

    def _send(self) -> None:
        with contextlib.suppress(av.FFmpegError), self._container:
            while waiting := self._waiting.get():
                time.sleep(max(waiting[0] - time.monotonic(), 0))
                self._container.mux(waiting[1])
