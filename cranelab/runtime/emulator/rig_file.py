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

_LEAST_LATENCY_S = 0.04  # to draw and encode a picture
_TRANSPORT_S = 0.002
_NOBODY = "the emulator, in whose yard no one stands; this is never true of a real crane"


def mounts(scenario: Scenario) -> dict[str, Mount]:
    """Those that are streamed. The second spreader camera is upside down, so that a swap shows."""
    found, keys = site.briefing(scenario).mounts, scenario.perception
    turned = as_rows(np.array(found["spreader-b"].rotation) * (-1, -1, 1) + 0.0)
    found["spreader-b"] = replace(found["spreader-b"], rotation=turned)
    return {
        name: mount
        for name, mount in found.items()
        if (keys.holes if isinstance(mount, SpreaderCamera) else keys.people) != "ideal"
    }


def sending_delay_s(scenario: Scenario, camera: str) -> float:
    keys = site.keys(scenario) if camera.startswith("zone") else scenario.cameras.spreader
    return max(keys.latency_ms / 1000, _LEAST_LATENCY_S)


def rig_keys(
    scenario: Scenario, protocol: ServedProtocol, host: str, port: int, rtsp_port: int
) -> dict[str, Any]:
    plant, streamed = build.crane_spec(scenario), mounts(scenario)
    crane = scenario.crane.model_dump(mode="json", exclude={"rope_length_m"})
    crane |= {
        "trolley_height_m": round(plant.trolley_height_m, 6),
        "sheave_height_m": SHEAVE_HEIGHT_M,
    }
    cameras: dict[str, Any] = dict.fromkeys(site.briefing(scenario).mounts, "sim")
    for name, mount in streamed.items():
        cameras[name] = _camera(scenario, mount, f"rtsp://{host}:{rtsp_port}/{name}")
    return {
        "format": 1,
        "name": f"emulator of {scenario.name}"[:200],
        "bench": len(streamed) < len(cameras),
        **({} if scenario.is_guarded else {"guarded_by": _NOBODY}),
        **(modbus_layout if protocol == "modbus" else opcua_layout)(host, port, plant.axes),
        "cameras": cameras,
        "crane": crane,
    }


def _camera(scenario: Scenario, mount: Mount, source: str) -> dict[str, Any]:
    at_m, rate_hz = np.array(mount.position_m), build.timing(scenario, mount.name).rate_hz
    if isinstance(mount, SpreaderCamera):
        at_m[:2] -= build.yard(scenario).size.corner_hole_m(mount.corner)
    right, _, forward = (np.array(mount.rotation).T.round(6) + 0.0).tolist()
    # FFmpeg knows that a frame has ended only once the next begins.
    latency_s = sending_delay_s(scenario, mount.name) + 1 / rate_hz + _TRANSPORT_S
    return {
        "source": source,
        "lens": LensKeys.of(mount.lens).model_dump(mode="json", exclude_none=True),
        "latency_ms": round(1000 * latency_s, 1),
        "rate_hz": rate_hz,
        "position_m": (at_m.round(6) + 0.0).tolist(),
        "forward": forward,
        "right": right,
    }
