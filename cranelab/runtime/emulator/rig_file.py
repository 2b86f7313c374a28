"""The rig file that fits an emulator."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from cranelab.core.camera import Mount, SpreaderCamera, as_rows
from cranelab.core.crane import SHEAVE_HEIGHT_M
from cranelab.hil.camera_keys import LensKeys
from cranelab.hil.servers.layout import modbus_layout, opcua_layout
from cranelab.scenarios import Scenario, build, site

ServedProtocol = Literal["modbus", "opcua"]

RIG = "rig.yaml"
LOOPBACK = "127.0.0.1"

_LEAST_LATENCY_S = 0.04  # to draw and encode a picture
_TRANSPORT_S = 0.002
_NOBODY = "the emulator, in whose yard no one stands; this is never true of a real crane"


def pictured(scenario: Scenario) -> dict[str, Mount]:
    """The cameras for which no ideal sensor stands in."""
    keys = scenario.perception
    return {
        name: mount
        for name, mount in site.briefing(scenario).mounts.items()
        if (keys.holes if isinstance(mount, SpreaderCamera) else keys.people) != "ideal"
    }


def mounts(scenario: Scenario) -> dict[str, Mount]:
    """Those that are streamed. The second spreader camera is upside down, so that a swap shows."""
    found = pictured(scenario)
    if second := found.get("spreader-b"):
        turned = as_rows(np.array(second.rotation) * (-1, -1, 1) + 0.0)
        found["spreader-b"] = replace(second, rotation=turned)
    return found


def frame_file(camera: str) -> str:
    return f"{camera}.ppm"


def sending_delay_s(scenario: Scenario, camera: str) -> float:
    keys = site.keys(scenario) if camera.startswith("zone") else scenario.cameras.spreader
    return max(keys.latency_ms / 1000, _LEAST_LATENCY_S)


def rig_keys(
    scenario: Scenario, protocol: ServedProtocol, host: str, port: int, rtsp_port: int
) -> dict[str, Any]:
    """In real time, with cameras over RTSP."""
    cameras = {}
    for name, mount in mounts(scenario).items():
        # FFmpeg knows that a frame has ended only once the next begins.
        interval_s = 1 / build.timing(scenario, name).rate_hz
        latency_s = sending_delay_s(scenario, name) + interval_s + _TRANSPORT_S
        cameras[name] = _camera(scenario, mount, f"rtsp://{host}:{rtsp_port}/{name}", latency_s)
    return _rig(scenario, protocol, host, port, cameras)


def lockstep_rig_keys(
    scenario: Scenario, protocol: ServedProtocol, host: str, port: int
) -> dict[str, Any]:
    """Each camera's source is a file beside the rig file."""
    cameras = {
        name: _camera(scenario, mount, frame_file(name), build.timing(scenario, name).latency_s)
        for name, mount in pictured(scenario).items()
    }
    return _rig(scenario, protocol, host, port, cameras)


def _rig(
    scenario: Scenario, protocol: ServedProtocol, host: str, port: int, served: dict[str, Any]
) -> dict[str, Any]:
    plant = build.crane_spec(scenario)
    crane = scenario.crane.model_dump(mode="json", exclude={"rope_length_m"})
    crane |= {
        "trolley_height_m": round(plant.trolley_height_m, 6),
        "sheave_height_m": SHEAVE_HEIGHT_M,
    }
    cameras = dict.fromkeys(site.briefing(scenario).mounts, "sim") | served
    return {
        "format": 1,
        "name": f"emulator of {scenario.name}"[:200],
        "bench": len(served) < len(cameras),
        **({} if scenario.is_guarded else {"guarded_by": _NOBODY}),
        **(modbus_layout if protocol == "modbus" else opcua_layout)(host, port, plant.axes),
        "cameras": cameras,
        "crane": crane,
    }


def _camera(scenario: Scenario, mount: Mount, source: str, latency_s: float) -> dict[str, Any]:
    at_m, rate_hz = np.array(mount.position_m), build.timing(scenario, mount.name).rate_hz
    if isinstance(mount, SpreaderCamera):
        at_m[:2] -= build.yard(scenario).size.corner_hole_m(mount.corner)
    right, _, forward = (np.array(mount.rotation).T.round(6) + 0.0).tolist()
    return {
        "source": source,
        "lens": LensKeys.of(mount.lens).model_dump(mode="json", exclude_none=True),
        "latency_ms": round(1000 * latency_s, 1),
        "rate_hz": rate_hz,
        "position_m": (at_m.round(6) + 0.0).tolist(),
        "forward": forward,
        "right": right,
    }
