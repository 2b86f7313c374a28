"""What a few seconds of a rig's cameras show, before anything moves."""

import math
import os
import time
from collections.abc import Iterator, Mapping, Sequence

import cv2
import numpy as np

from cranelab.core.camera import ZoneCamera
from cranelab.core.errors import InputError
from cranelab.core.signals import Frame, Health
from cranelab.core.units import TICK_S, Pixels
from cranelab.core.zones import MAX_CAMERA_TURN_RAD
from cranelab.hil.camera import StreamCamera
from cranelab.hil.camera_config import CameraConfig
from cranelab.hil.findings import Finding
from cranelab.hil.rtcp import REPORT_INTERVAL_S
from cranelab.perception.people.view import ViewCheck, view_checks
from cranelab.perception.pipeline import FrameIntake
from cranelab.scenarios.rig import Rig

_SETTLE_S, _WATCH_S = 1.0, 3.0  # the first frames come in a rush, and life takes a while to show
_MIN_RATE_SHARE = 0.8
_MAX_JITTER_S = 0.2
_TO_SETTLE_REPORT_S = 2.0
_FIXES = {
    Health.BLIND: "its picture is blank: uncover or light it",
    Health.FROZEN: "its picture repeats: restart it, or raise its bit rate",
    Health.UNPROVEN: (
        "it shows no sign of life: restart it; or, if its stream keeps too little sensor noise,"
        " put a flashing lamp in its view and give beacon_px"
    ),
}


def read_references(name: str, config: CameraConfig) -> list[Pixels]:
    """A zone camera's pictures from its calibration. Raises `InputError`."""
    assert config.lens and config.lens.size_px  # noqa: PT018
    pictures, (width_px, height_px) = [], config.lens.size_px
    for path in config.reference or ():
        picture = cv2.imread(path, cv2.IMREAD_COLOR_RGB) if os.path.isfile(path) else None
        if picture is None:
            raise InputError(f"cameras.{name}.reference: {path} is missing, or is no picture")
        if not math.isclose(
            picture.shape[1] / picture.shape[0], width_px / height_px, rel_tol=0.01
        ):
            sizes = "{1}×{0} px, and the lens is for {2}×{3}".format(
                *picture.shape[:2], width_px, height_px
            )
            raise InputError(f"cameras.{name}.reference: {path} is {sizes}")
        pictures.append(np.asarray(picture, np.uint8))
    return pictures


def await_sender_reports(streams: Sequence[StreamCamera], connected_s: float) -> None:
    """Until each network stream's first RTCP report has had its say, or is overdue."""
    until_s = connected_s + REPORT_INTERVAL_S + _TO_SETTLE_REPORT_S
    while time.monotonic() < until_s and any(one.awaits_report for one in streams):
        time.sleep(TICK_S)


def watch_cameras(
    rig: Rig,
    streams: Mapping[str, StreamCamera],
    rates_hz: Mapping[str, float],
    references: Mapping[str, Sequence[Pixels]],
) -> Iterator[Finding]:
    """One finding for each of `streams`."""
    if not streams:
        return
    for stream in streams.values():
        stream.play()
    time.sleep(_SETTLE_S)
    before, began_s = {name: one.counts.received for name, one in streams.items()}, time.monotonic()
    intake = FrameIntake(streams)
    late_s = dict.fromkeys(streams, 0.0)
    states: dict[str, set[Health]] = {name: set() for name in streams}
    newest: dict[str, Frame] = {}
    while time.monotonic() < began_s + _WATCH_S:
        time.sleep(TICK_S)
        for name, frame, _, state in intake.new_frames(time.monotonic()):
            states[name].add(state)
            late_s[name], newest[name] = max(late_s[name], streams[name].late_s), frame
    views = view_checks({_mount(name, rig): own for name, own in references.items()})
    for name, stream in streams.items():
        config, sent_hz = rig.by_camera[name], (stream.counts.received - before[name]) / _WATCH_S
        found = [
            "{}×{} px".format(*stream.size_px or (0, 0)),
            "rescaled" if config.rescale else "as calibrated",
            f"{sent_hz:.1f} frames/s",
            f"latency {config.latency_ms:g} ms as calibrated",
            f"and up to {1000 * late_s[name]:.0f} ms more",
        ]
        fixes = [fix for health, fix in _FIXES.items() if health in states[name]]
        if sent_hz < _MIN_RATE_SHARE * rates_hz[name]:
            fixes.append(f"it needs {rates_hz[name]:g} frames/s: raise its rate, or lower rate_hz")
        if late_s[name] > _MAX_JITTER_S:
            fixes.append("its frames come unevenly: check the network")
        if config.kind == "rtsp" and not stream.latency.is_proved:
            found.append("no RTCP reports, so a reconnection would end its use")
        if stream.liveness and states[name] == {Health.OK}:
            by_beacon = stream.liveness.beacon_s > began_s
            found.append(f"live by its {'beacon' if by_beacon else 'sensor noise'}")
        if name in views and name in newest and Health.BLIND not in states[name]:
            view, fix = _view(views[name], newest[name])
            found, fixes = [*found, view], [*fixes, *filter(None, [fix])]
        yield Finding(f"camera {name}", ", ".join(found), "; ".join(fixes))


def _view(check: ViewCheck, frame: Frame) -> tuple[str, str]:
    if not check.is_usable:
        return "too little texture in its reference", "take it on a clear day, at a high quality"
    turn_rad = check.turn_rad(frame.image)
    if math.isinf(turn_rad):
        fix = "it is turned, swapped with another or in thick fog: mend that, or calibrate it again"
        return "not the view of its reference", fix
    fix = "it is turned: aim it as it was, or calibrate it again"
    found = f"{math.degrees(turn_rad):.1f}° from its reference"
    return found, fix if turn_rad > MAX_CAMERA_TURN_RAD else ""


def _mount(name: str, rig: Rig) -> ZoneCamera:
    config = rig.by_camera[name]
    assert config.lens and config.position_m  # noqa: PT018
    return ZoneCamera(
        name=name, lens=config.lens.model, position_m=config.position_m, rotation=config.rotation
    )
