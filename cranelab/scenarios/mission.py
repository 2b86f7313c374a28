"""A scenario on a rig: what is stored with the run, and what the autopilot is told."""

import math
from dataclasses import replace
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, field_serializer

from cranelab.core.camera import CAMERA_ROLES, SpreaderCamera, ZoneCamera
from cranelab.core.containers import SIZES
from cranelab.core.crane import SHEAVE_HEIGHT_M, Axes, AxisName, AxisSpec, CraneSpec
from cranelab.core.errors import InputError
from cranelab.core.nominal import NominalConfig
from cranelab.core.site_plan import Place, SitePlan, Stack
from cranelab.core.units import Vec2
from cranelab.core.zones import GuardSpec, max_unproven_s
from cranelab.hil.axis_config import AxisConfig
from cranelab.scenarios import build, site
from cranelab.scenarios.cameras import ZoneCameras
from cranelab.scenarios.crane import Crane
from cranelab.scenarios.rig import SPREADER_CAMERAS, Rig
from cranelab.scenarios.schema import Scenario

Until = Literal["align", "land", "lock"]
# ISO 13855's K, and its C for a zone on the ground; and the usual allowance for the load's sway.
GUARD_FLOORS = {"approach_mps": 1.6, "clearance_m": 1.2, "sway_m": 0.5}
_SPREADER_RATE_HZ, _ZONE_RATE_HZ = 15.0, 5.0


class Mission(BaseModel):
    """The loop counts x and y from the slot, as it does in simulation."""

    model_config = ConfigDict(frozen=True)

    rig: Rig
    armed: bool = False
    until: Until | None = None
    first_motion: AxisName | None = None  # one small step of this axis, in place of the move
    job_from: Literal["scenario", "plc", "here"] = "scenario"
    slot_m: Vec2 = (0.0, 0.0)  # in the crane's own coordinates
    heights_m: Vec2 | None = None  # of the target's top and its neighbours', if the PLC gave them

    @classmethod
    def of(cls, rig: Rig, *, here: bool = False, **asked: Any) -> Self:
        job_from = "here" if here else "scenario" if rig.job is None else "plc"
        return cls.model_validate({"rig": rig, "job_from": job_from, **asked})

    @field_serializer("rig")
    def _as_its_file(self, rig: Rig) -> dict[str, Any]:
        return rig.stored()


def on_rig(scenario: Scenario, rig: Rig) -> Scenario:
    """The rig file owns the crane and the cameras. Zone cameras turn the guard on."""
    crane, zone = scenario.crane, None
    if rig.crane is not None:
        own = {name: getattr(rig.crane, name) for name in Crane.model_fields}
        crane = Crane.model_validate(own | {"rope_length_m": crane.rope_length_m})
    people = scenario.perception.people.replace("none", "hog") if rig.zone_cameras else "none"
    if rig.zone_cameras:
        zone = scenario.cameras.zone or ZoneCameras()
    keys: dict[str, object] = {
        "crane": crane,
        "cameras": scenario.cameras.model_copy(update={"zone": zone}),
        "perception": scenario.perception.model_copy(update={"people": people}),
    }
    if not (rig.has_sim_cameras or scenario.perception.is_ideal):  # nothing could show them
        keys["workers"] = ()
    return scenario.model_copy(update=keys)


def is_wholly_emulated(rig: Rig) -> bool:
    """Whether the crane's truth is the emulator's, so that its ideal sensors must be used."""
    return rig.emulator is not None and rig.is_a_whole_crane


def needs_twin(scenario: Scenario, rig: Rig) -> bool:
    """Whether a simulated crane must run beside the real parts."""
    if is_wholly_emulated(rig):
        return bool(drawn_cameras(scenario, rig))
    pictured = rig.has_sim_cameras or scenario.perception.is_ideal
    return pictured or not rig.is_a_whole_crane


def drawn_cameras(scenario: Scenario, rig: Rig) -> list[str]:
    """The `sim` ones for which no ideal sensor stands in."""
    simulated = (name for name, keys in rig.cameras.items() if keys.kind == "sim")
    return [name for name in simulated if not is_ideal(scenario, name)]


def is_ideal(scenario: Scenario, camera: str) -> bool:
    keys = scenario.perception
    return (keys.holes if camera in SPREADER_CAMERAS else keys.people) == "ideal"


def sees_a_twin(scenario: Scenario, rig: Rig) -> bool:
    """Whether the spreader that it steers is a simulated one, whose truth can be scored."""
    kinds = {camera.kind for camera in rig.spreader_cameras}
    return not is_wholly_emulated(rig) if scenario.perception.holes == "ideal" else kinds == {"sim"}


def uses_camera(scenario: Scenario, mission: Mission, name: str) -> bool:
    is_idle = name in SPREADER_CAMERAS and mission.first_motion is not None
    return not (is_idle or is_ideal(scenario, name))


def rate_hz(scenario: Scenario, rig: Rig, camera: str) -> float:
    """How often a camera's frames are searched."""
    keys = rig.by_camera[camera]
    if keys.kind == "sim":
        return build.timing(scenario, CAMERA_ROLES[camera]).rate_hz
    return keys.rate_hz or (_SPREADER_RATE_HZ if camera in SPREADER_CAMERAS else _ZONE_RATE_HZ)


def nominal_config(scenario: Scenario, mission: Mission | None) -> NominalConfig:
    """With a `mission`, `scenario` is already `on_rig`."""
    if mission is None:
        return site.nominal_config(scenario)
    return NominalConfig(
        crane=_spec(scenario, mission),
        site=_site_plan(scenario, mission),
        job=build.job(scenario),
        guard=_guard(scenario, mission),
    )


def _site_plan(scenario: Scenario, mission: Mission) -> SitePlan:
    """A stack whose height the scenario leaves to its seed counts as the highest that it can be."""
    block = replace(build.yard(scenario), unstated_tier=scenario.yard.tier + 1)
    plan = replace(
        build.site_plan(block), is_surveyed=mission.rig.stacks_surveyed, gives_shelter=False
    )
    if mission.heights_m is None:
        return plan
    top_m, neighbours_top_m = mission.heights_m
    pitch_m, half_m = block.pitch_m[0], block.size.half_extent_m
    stacks = (
        stack._replace(top_m=stack.top_m + top_m - block.top_m)
        for stack in plan.stacks
        if not math.isclose(abs(stack.place.x_m), pitch_m)
    )
    beside = (
        Stack(Place(side * pitch_m, -bay * block.pitch_m[1]), half_m, neighbours_top_m)
        for side in (-1, 1)
        for bay in range(block.bays)
    )
    return replace(plan, stacks=(*stacks, *beside))


def _spec(scenario: Scenario, mission: Mission) -> CraneSpec:
    rig, spec = mission.rig, build.crane_spec(scenario)
    origins = (*mission.slot_m, 0.0, 0.0)

    def limited(name: str, axis: AxisSpec, origin: float) -> AxisSpec:
        keys = rig.by_axis[name]
        if keys.travel:
            low, high = (keys.TO_SI * end - origin for end in keys.travel)
            axis = replace(axis, travel=(low, high))
        most = math.inf if name == "skew" else rig.speed_mps
        return replace(axis, max_speed=min(axis.max_speed, most))

    axes = Axes(
        **{
            name: limited(name, axis, origin)
            for name, axis, origin in zip(rig.by_axis, spec.axes, origins, strict=True)
        }
    )
    if rig.axes.hoist.profile != "sim":
        assert rig.crane and rig.crane.trolley_height_m  # noqa: PT018
        taller_m = (rig.crane.sheave_height_m or 0.0) - SHEAVE_HEIGHT_M
        spec = replace(spec, trolley_height_m=rig.crane.trolley_height_m - taller_m)
    return replace(
        spec,
        axes=axes,
        laden_hoist_speed_mps=min(spec.laden_hoist_speed_mps, rig.speed_mps),
        cameras=tuple(_on_the_spreader(scenario, rig, usual) for usual in spec.cameras),
    )


def _on_the_spreader(scenario: Scenario, rig: Rig, usual: SpreaderCamera) -> SpreaderCamera:
    """A camera rides with its twistlock, wherever the spreader has telescoped it."""
    keys = rig.by_camera.get(usual.name)
    if keys is None or keys.lens is None or keys.position_m is None:
        return usual
    corner = keys.corner or usual.corner
    x_m, y_m = SIZES[scenario.yard.container].corner_hole_m(corner)
    by_x_m, by_y_m, z_m = keys.position_m
    return SpreaderCamera(
        name=usual.name,
        corner=corner,
        lens=keys.lens.model,
        position_m=(x_m + by_x_m, y_m + by_y_m, z_m),
        rotation=keys.rotation,
    )


def _guard(scenario: Scenario, mission: Mission) -> GuardSpec | None:
    rig, (x_m, y_m) = mission.rig, mission.slot_m
    if not rig.zone_cameras:
        return None
    cameras = []
    for name, keys in rig.zone_cameras.items():
        if keys.lens is None or keys.position_m is None:
            cameras += [one for one in site.guard_spec(scenario).cameras if one.name == name]
        else:
            at_m = (keys.position_m[0] - x_m, keys.position_m[1] - y_m, keys.position_m[2])
            cameras.append(
                ZoneCamera(name=name, lens=keys.lens.model, position_m=at_m, rotation=keys.rotation)
            )
    slowest_hz = min(rate_hz(scenario, rig, name) for name in rig.zone_cameras)
    latency_s = max(keys.latency_ms or 0 for keys in rig.zone_cameras.values()) / 1000
    is_real = any(keys.kind != "sim" for keys in rig.zone_cameras.values())
    x_s, y_s, skew_s, hoist_s = (_delay_s(rig, keys) for keys in rig.by_axis.values())
    floors = {key: max(getattr(scenario.guard, key), least) for key, least in GUARD_FLOORS.items()}
    floored = scenario.model_copy(update={"guard": scenario.guard.model_copy(update=floors)})
    unwatched = site.unwatched_spec(floored)
    return replace(
        unwatched,
        full_mps=min(unwatched.full_mps, rig.speed_mps),
        slow_mps=min(unwatched.slow_mps, rig.speed_mps),
        cameras=tuple(cameras),
        frame_s=1 / slowest_hz,
        latency_s=latency_s,
        unproven_s=max_unproven_s(1 / slowest_hz) if is_real else 0.0,
        delays_s=(x_s, y_s, skew_s, hoist_s),
    )


def _delay_s(rig: Rig, keys: AxisConfig) -> float:
    """From a stop command until the drive answers it."""
    if keys.command is None:
        return 0.0
    return (keys.delay_ms + rig.links[keys.command.address.link].timeout_ms) / 1000


def refuse_changes(scenario: Scenario) -> None:
    if scenario.changes:
        cause = "changes are for a simulated run, and not for a rig or the emulator; remove them"
        raise InputError(f"{scenario.name}: {cause}")
