"""The cameras that the real-time emulator streams, and the rig file that names them."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from cranelab.core.camera import Mount, Role, ZoneCamera, as_rows
from cranelab.core.units import Pixels
from cranelab.hil.protocols.registry import ServedProtocol
from cranelab.runtime.emulator.equipment import USUAL, Equipment
from cranelab.runtime.emulator.rig_file import camera_keys, pictured, with_cameras
from cranelab.scenarios import Scenario
from cranelab.sim.realise.cameras import frame_timing

_MIN_LATENCY_S_PER_PX = 0.04 / (640 * 480)  # to draw and encode a picture
_TRANSPORT_S = 0.002


class Ready(NamedTuple):
    """From the streaming process, once it draws."""

    renderer: str
    references: dict[str, Pixels]  # the zone cameras' views, as they were calibrated


def mounts(scenario: Scenario) -> dict[str, Mount]:
    """Those that are streamed. The second spreader camera is upside down, so that a swap shows."""
    found = pictured(scenario)
    if second := found.get("spreader-b"):
        turned = as_rows(np.array(second.rotation) * (-1, -1, 1) + 0.0)
        found["spreader-b"] = replace(second, rotation=turned)
    return found


def sending_delay_s(scenario: Scenario, role: Role) -> float:
    config = scenario.cameras.of_zone if role is Role.ZONE else scenario.cameras.spreader
    return max(config.latency_ms / 1000, _MIN_LATENCY_S_PER_PX * math.prod(config.size_px))


def beacon_px(mount: ZoneCamera) -> tuple[int, int]:
    """Its lamp is on a bracket from the camera's own pole, at the foot of the picture."""
    return mount.lens.width_px // 2, round(0.96 * mount.lens.height_px)


def reference_file(camera: str) -> str:
    return f"{camera}.png"


def rig_keys(
    scenario: Scenario,
    protocol: ServedProtocol,
    host: str,
    port: int,
    rtsp_port: int,
    ideal_port: int | None = None,
    equipment: Equipment = USUAL,
) -> dict[str, Any]:
    cameras = {}
    for name, mount in mounts(scenario).items():
        # FFmpeg knows that a frame has ended only once the next begins.
        interval_s = 1 / frame_timing(scenario, mount.role).rate_hz
        latency_s = sending_delay_s(scenario, mount.role) + interval_s + _TRANSPORT_S
        cameras[name] = camera_keys(scenario, mount, f"rtsp://{host}:{rtsp_port}/{name}", latency_s)
        if isinstance(mount, ZoneCamera):
            cameras[name] |= {"reference": reference_file(name), "beacon_px": [*beacon_px(mount)]}
    keys = with_cameras(scenario, protocol, host, port, cameras, equipment)
    return keys | ({"emulator": {"host": host, "ideal_port": ideal_port}} if ideal_port else {})
