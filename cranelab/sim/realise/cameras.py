"""A scenario's true cameras: their mounts, sensors, timing and faults."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import cast

import numpy as np
from scipy.spatial.transform import Rotation

from cranelab.core.camera import CameraFault, Mount, Role, SpreaderCamera, as_rows
from cranelab.scenarios.errors import OF_EACH_CAMERA
from cranelab.scenarios.faults import Fault
from cranelab.scenarios.nominal import nominal_config
from cranelab.scenarios.schema import Scenario
from cranelab.sim.ideal import IdealErrors
from cranelab.sim.optics import SensorSpec
from cranelab.sim.shutter import Shutter, Timing


def true_mount(scenario: Scenario, believed: Mount) -> Mount:
    if isinstance(believed, SpreaderCamera):
        return true_camera(scenario, believed)
    return believed


def true_camera(scenario: Scenario, believed: SpreaderCamera) -> SpreaderCamera:
    offset_mm, turn_deg, focal_percent, centre_px = (
        scenario.errors.of(key, scenario.seed, believed.name) for key in OF_EACH_CAMERA
    )
    lens, turn = believed.lens, Rotation.from_rotvec(list(map(math.radians, turn_deg)))
    return replace(
        believed,
        position_m=tuple(np.add(believed.position_m, np.divide(offset_mm, 1000)).tolist()),
        rotation=as_rows(turn.as_matrix() @ believed.rotation),
        lens=replace(
            lens,
            focal_px=tuple(np.multiply(lens.focal_px, 1 + focal_percent / 100).tolist()),
            centre_px=tuple(np.add(lens.centre_px, centre_px).tolist()),
        ),
    )


def sensor_spec(scenario: Scenario, role: Role = Role.SPREADER) -> SensorSpec:
    config = scenario.cameras.of(role)
    return SensorSpec(
        max_exposure_s=min(config.max_exposure_ms / 1000, 1 / config.rate_hz),
        read_noise_e=config.read_noise_e,
        drops=config.lens_drops,
        dirt=config.lens_dirt,
        glare=config.glare,
        blur_px=config.blur_px,
        jpeg_quality=config.jpeg_quality,
    )


def frame_timing(scenario: Scenario, role: Role = Role.SPREADER) -> Timing:
    """Of a frame on its way through both the camera and the detector."""
    config, perception = scenario.cameras.of(role), scenario.perception
    detecting_ms = perception.people_latency_ms if role is Role.ZONE else perception.latency_ms
    return Timing(
        rate_hz=config.rate_hz,
        latency_s=(config.latency_ms + detecting_ms) / 1000,
        jitter_s=config.jitter_ms / 1000,
    )


def ideal_errors(scenario: Scenario) -> IdealErrors:
    config = scenario.perception.ideal
    return IdealErrors(
        noise_m=config.noise_mm / 1000,
        noise_per_m=config.noise_mm_per_m / 1000,
        dropout=config.dropout,
    )


def inject_fault(fault: Fault, by_camera: Mapping[str, Shutter], began_s: float) -> None:
    """Of a camera."""
    amount = 1.0 if fault.by_ms is None else fault.by_ms / 1000
    amount = amount if fault.by_deg is None else math.radians(fault.by_deg)
    for name, shutter in by_camera.items():
        if fault.affects(name):
            kind = cast(CameraFault, fault.kind)
            shutter.faults.inject(kind, began_s, began_s + (fault.for_s or math.inf), amount)


def new_shutters(scenario: Scenario) -> dict[str, Shutter]:
    """Of every camera: the spreader's, and then the zone's."""
    return {
        name: Shutter(name, frame_timing(scenario, mount.role), scenario.seed)
        for name, mount in nominal_config(scenario).mounts.items()
    }
