"""The rig file that fits an emulator, however its cameras are served."""

from typing import Any

import numpy as np

from cranelab.core.camera import Mount, SpreaderCamera
from cranelab.core.crane import SHEAVE_HEIGHT_M
from cranelab.hil.camera_config import LensConfig
from cranelab.hil.protocols.registry import PROTOCOLS, ServedProtocol
from cranelab.runtime.emulator.equipment import USUAL, Equipment
from cranelab.scenarios import Scenario
from cranelab.scenarios.nominal import nominal_config
from cranelab.scenarios.nominal_crane import crane_spec
from cranelab.sim.realise.cameras import frame_timing
from cranelab.sim.realise.yard import true_yard

RIG = "rig.yaml"
LOOPBACK = "127.0.0.1"

_NOBODY = "the emulator, whose workers are simulated; this is never true of a real crane"


def pictured(scenario: Scenario) -> dict[str, Mount]:
    """The cameras for which no ideal sensor stands in."""
    config = scenario.perception
    return {
        name: mount
        for name, mount in nominal_config(scenario).mounts.items()
        if (config.holes if isinstance(mount, SpreaderCamera) else config.people) != "ideal"
    }


def with_cameras(
    scenario: Scenario,
    protocol: ServedProtocol,
    host: str,
    port: int,
    served: dict[str, Any],
    equipment: Equipment = USUAL,
) -> dict[str, Any]:
    """A whole rig file's keys. A camera that is not among the `served` is `sim`."""
    plant = crane_spec(scenario)
    crane = scenario.crane.model_dump(mode="json", exclude={"rope_length_m"})
    crane |= {
        "trolley_height_m": round(plant.trolley_height_m, 6),
        "sheave_height_m": SHEAVE_HEIGHT_M,
    }
    cameras = dict.fromkeys(nominal_config(scenario).mounts, "sim") | served
    layout = (
        PROTOCOLS[protocol].module("layout").layout(host, port, plant.axes, equipment.cia402_mode)
    )
    return {
        "format": 1,
        "name": f"emulator of {scenario.name}"[:200],
        "bench": len(served) < len(cameras),
        "guarded_by": _NOBODY,
        "stacks_surveyed": scenario.task != "pick",
        **layout,
        "cameras": cameras,
        "crane": crane,
    }


def camera_keys(scenario: Scenario, mount: Mount, source: str, latency_s: float) -> dict[str, Any]:
    at_m, rate_hz = np.array(mount.position_m), frame_timing(scenario, mount.role).rate_hz
    if isinstance(mount, SpreaderCamera):
        at_m[:2] -= true_yard(scenario).size.corner_hole_m(mount.corner)
    right, _, forward = (np.array(mount.rotation).T.round(6) + 0.0).tolist()
    return {
        "source": source,
        "lens": LensConfig.of(mount.lens).model_dump(mode="json", exclude_none=True),
        "latency_ms": round(1000 * latency_s, 1),
        "rate_hz": rate_hz,
        "position_m": (at_m.round(6) + 0.0).tolist(),
        "forward": forward,
        "right": right,
    }
