"""The nominal config of a scenario, in simulation or on a rig."""

import math
from dataclasses import replace

from cranelab.core.axes import DOF_OF, MAIN_AXES, SKEW, Axes, AxisSpec
from cranelab.core.block import BlockLayout
from cranelab.core.camera import SpreaderCamera, ZoneCamera
from cranelab.core.containers import SIZES
from cranelab.core.crane import SHEAVE_HEIGHT_M, CraneSpec
from cranelab.core.nominal import NominalConfig
from cranelab.core.site_plan import Place, SitePlan, Stack
from cranelab.core.zones import GuardSpec, max_unproven_s
from cranelab.hil.axis_config import AxisConfig
from cranelab.scenarios.layout import drawn_block, job_of, site_plan, stated_block
from cranelab.scenarios.mission import Mission, rate_hz
from cranelab.scenarios.nominal_crane import crane_spec
from cranelab.scenarios.nominal_guard import guard_spec, poles_for, spec_on_poles, unwatched_spec
from cranelab.scenarios.rig import Rig
from cranelab.scenarios.schema import Scenario

# ISO 13855's K, and its C for a zone on the ground; and the usual allowance for the load's sway.
GUARD_FLOORS = {"approach_mps": 1.6, "clearance_m": 1.2, "sway_m": 0.5}


def nominal_config(scenario: Scenario, mission: Mission | None = None) -> NominalConfig:
    """With a `mission`, `scenario` is already `on_rig`.

    A rig's owes nothing to `seed`, `errors`, `start.offset_m` or `start.skew_deg`.
    """
    if mission is None:
        block = drawn_block(scenario)
        crane, site = crane_spec(scenario), site_plan(block)
        guard = guard_spec(scenario) if scenario.is_guarded else None
    else:
        block = stated_block(scenario)
        crane, site = _spec(scenario, mission), _site_plan(block, mission)
        guard = _guard(scenario, mission, block)
    return NominalConfig(crane=crane, block=block, site=site, job=job_of(scenario), guard=guard)


def _site_plan(block: BlockLayout, mission: Mission) -> SitePlan:
    plan = replace(site_plan(block), is_surveyed=mission.rig.stacks_surveyed, gives_shelter=False)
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
    rig, spec = mission.rig, crane_spec(scenario)
    origins = (*mission.slot_m, 0.0, 0.0)

    def is_commanded(name: str) -> bool:
        """A rig file has no tags for an auxiliary axis, so only a simulated one can be used."""
        return name in MAIN_AXES or rig.by_axis[MAIN_AXES[DOF_OF[name]]].profile == "sim"

    def limited(name: str, axis: AxisSpec) -> AxisSpec:
        if (config := rig.by_axis.get(name)) and config.travel:
            low, high = (config.TO_SI * end - origins[DOF_OF[name]] for end in config.travel)
            axis = replace(axis, travel=(low, high))
        most = math.inf if DOF_OF[name] == SKEW else rig.speed_mps
        return replace(axis, max_speed=min(axis.max_speed, most))

    axes = Axes(**{name: limited(name, it) for name, it in spec.axes.items() if is_commanded(name)})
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
    config = rig.by_camera.get(usual.name)
    if config is None or config.lens is None or config.position_m is None:
        return usual
    corner = config.corner or usual.corner
    x_m, y_m = SIZES[scenario.yard.container].corner_hole_m(corner)
    by_x_m, by_y_m, z_m = config.position_m
    return SpreaderCamera(
        name=usual.name,
        corner=corner,
        lens=config.lens.model,
        position_m=(x_m + by_x_m, y_m + by_y_m, z_m),
        rotation=config.rotation,
    )


def _guard(scenario: Scenario, mission: Mission, block: BlockLayout) -> GuardSpec | None:
    rig, (x_m, y_m) = mission.rig, mission.slot_m
    if not rig.zone_cameras:
        return None
    cameras = []
    for name, config in rig.zone_cameras.items():
        if config.lens is None or config.position_m is None:
            usual = spec_on_poles(scenario, poles_for(scenario, block)).cameras
            cameras += [one for one in usual if one.name == name]
        else:
            at_m = (config.position_m[0] - x_m, config.position_m[1] - y_m, config.position_m[2])
            cameras.append(
                ZoneCamera(
                    name=name, lens=config.lens.model, position_m=at_m, rotation=config.rotation
                )
            )
    slowest_hz = min(rate_hz(scenario, rig, name) for name in rig.zone_cameras)
    latency_s = max(config.latency_ms or 0 for config in rig.zone_cameras.values()) / 1000
    is_real = any(config.kind != "sim" for config in rig.zone_cameras.values())
    x_s, y_s, skew_s, hoist_s = (_delay_s(rig, rig.by_axis.get(name)) for name in MAIN_AXES)
    floors = {key: max(getattr(scenario.guard, key), least) for key, least in GUARD_FLOORS.items()}
    floored = scenario.model_copy(update={"guard": scenario.guard.model_copy(update=floors)})
    unwatched = unwatched_spec(floored)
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


def _delay_s(rig: Rig, config: AxisConfig | None) -> float:
    """From a stop command until the drive answers it."""
    if config is None or config.command is None:
        return 0.0
    return (config.delay_ms + rig.links[config.command.address.link].timeout_ms) / 1000
