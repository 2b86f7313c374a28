"""A real rig's frames in its recording, in the schemas that Foxglove shows."""

import contextlib
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import av
import cv2
import numpy as np
from foxglove_schemas_protobuf.CameraCalibration_pb2 import CameraCalibration
from foxglove_schemas_protobuf.CompressedImage_pb2 import CompressedImage
from foxglove_schemas_protobuf.CompressedVideo_pb2 import CompressedVideo
from foxglove_schemas_protobuf.ImageAnnotations_pb2 import ImageAnnotations
from foxglove_schemas_protobuf.PointsAnnotation_pb2 import PointsAnnotation

from cranelab.core.camera import Lens
from cranelab.core.errors import InputError
from cranelab.core.signals import Frame, Observation, Tick
from cranelab.core.units import Pixels
from cranelab.hil.pictures import as_pixels
from cranelab.results.recording import Other, Recorder, Recording
from cranelab.scenarios.nominal import nominal_config

Picture = Callable[[], Pixels]  # decoded only if it is wanted

_TOPIC = "/camera/{}/{}"
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 92)
_PNG = (cv2.IMWRITE_PNG_COMPRESSION, 1)
_SAME_S = 1e-6
_MAX_WAITING = 128  # frames of a camera that came since the last one that was searched


def record_packet(recorder: Recorder, camera: str, captured_s: float, h264: bytes) -> None:
    _add(recorder, camera, "frames", captured_s, CompressedVideo(format="h264", data=h264))


def record_frame(recorder: Recorder, camera: str, frame: Frame, *, lossless: bool) -> None:
    kind, options = ("png", _PNG) if lossless else ("jpeg", _JPEG)
    _, data = cv2.imencode(f".{kind}", cv2.cvtColor(frame.image, cv2.COLOR_RGB2BGR), options)
    message = CompressedImage(format=kind, data=data.tobytes())
    _add(recorder, camera, "pictures", frame.captured_s, message)


def record_lens(recorder: Recorder, camera: str, lens: Lens) -> None:
    message = CameraCalibration(
        width=lens.width_px,
        height=lens.height_px,
        distortion_model="plumb_bob",
        D=lens.distortion,
        K=lens.matrix.ravel(),
        R=np.eye(3).ravel(),
        P=np.column_stack((lens.matrix, np.zeros(3))).ravel(),
    )
    _add(recorder, camera, "calibration", 0.0, message)


def record_boxes(recorder: Recorder, view: Observation) -> None:
    message, time_ns = ImageAnnotations(), recorder.time_ns(view.captured_s)
    boxes = [(one.box_px, 1.0) for one in view.holes] + [(one.box_px, 0.0) for one in view.people]
    for (x_px, y_px, width_px, height_px), green in boxes:
        outline = message.points.add(type=PointsAnnotation.LINE_LOOP, thickness=2)
        outline.timestamp.FromNanoseconds(time_ns)
        colour = outline.outline_color
        colour.r, colour.g, colour.a = 1 - green, green, 1.0
        for across, down in ((0, 0), (1, 0), (1, 1), (0, 1)):
            outline.points.add(x=x_px + across * width_px, y=y_px + down * height_px)
    recorder.add(_TOPIC.format(view.camera, "boxes"), time_ns, message)


def with_pictures(recording: Recording) -> Iterator[tuple[Tick, dict[Observation, Picture]]]:
    """Each tick, with the picture behind each of its observations that has one."""
    if recording.mission is None:
        raise InputError(f"{recording.path}: a simulated run keeps no frames")
    mounts = nominal_config(recording.scenario, recording.mission).mounts
    reels = {name: _Reel(mount.lens) for name, mount in mounts.items()}
    for entry in recording.entries():
        if isinstance(entry, Other):
            if entry.schema in ("foxglove.CompressedVideo", "foxglove.CompressedImage"):
                reels[entry.topic.split("/")[2]].add(entry)
            continue
        tick, _ = entry
        found = {view: reels[view.camera].take(view.captured_s) for view in tick.observations}
        yield tick, {view: picture for view, picture in found.items() if picture}


class _Reel:
    def __init__(self, lens: Lens) -> None:
        self._size_px = (lens.width_px, lens.height_px)
        self._decoder = av.CodecContext.create("h264", "r")
        self._decoder.thread_count = 1
        self._waiting: deque[tuple[float, Picture]] = deque(maxlen=_MAX_WAITING)

    def add(self, entry: Other) -> None:
        if entry.schema.endswith("Image"):
            data = np.frombuffer(CompressedImage.FromString(entry.data).data, np.uint8)
            self._waiting.append(
                (entry.time_s, lambda: np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR_RGB)))
            )
            return
        packet = av.Packet(CompressedVideo.FromString(entry.data).data)
        packet.pts = round(entry.time_s * 1e9)  # it follows the picture through any reordering
        with contextlib.suppress(av.FFmpegError):  # the run had no picture from it either
            for frame in self._decoder.decode(packet):
                time_s = (frame.pts or 0) / 1e9
                self._waiting.append((time_s, partial(as_pixels, frame, self._size_px)))

    def take(self, captured_s: float) -> Picture | None:
        for index, (time_s, picture) in enumerate(self._waiting):
            if abs(time_s - captured_s) < _SAME_S:
                for _ in range(index + 1):
                    self._waiting.popleft()
                return picture
        return None


def _add(recorder: Recorder, camera: str, what: str, time_s: float, message: Any) -> None:
    message.frame_id = camera
    message.timestamp.FromNanoseconds(recorder.time_ns(time_s))
    recorder.add(_TOPIC.format(camera, what), recorder.time_ns(time_s), message)
