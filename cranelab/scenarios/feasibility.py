"""What the schema cannot see: values that are fine alone, and impossible together."""

import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from pydantic import ValidationError

from cranelab.core.containers import CORNER_SIGNS, SIZES
from cranelab.core.crane import TWISTLOCK_REACH_M
from cranelab.core.fields import KeyPath, dotted
from cranelab.core.pose import Pose
from cranelab.core.spreader import gyration_radii_m
from cranelab.core.units import Floats
from cranelab.scenarios.changes import Change
from cranelab.scenarios.controller import with_params
from cranelab.scenarios.crane import MAX_PHYSICS_HZ
from cranelab.scenarios.faults import Fault
from cranelab.scenarios.layout import drawn_block, placed_block
from cranelab.scenarios.nominal import nominal_config
from cranelab.scenarios.nominal_crane import (
    drive_axes,
    shortest_rope_m,
    spreader_cameras,
    spreader_lens,
)
from cranelab.scenarios.schema import MAX_WORKERS, Scenario
from cranelab.scenarios.site_checks import obstruction, site_conflicts
from cranelab.scenarios.start import start_pose
from cranelab.scenarios.wind_file import wind_conflicts

_START_CLEARANCE_M = 0.02
_LAST_SIGHT_M = 0.3


def conflicts(scenario: Scenario, to_run: bool) -> Iterator[tuple[KeyPath, str]]:
    wind = wind_conflicts(scenario.weather, scenario.timeout_s)
    if problems := [*wind, *_task_conflicts(scenario)]:
        yield from problems
        return
    yield from _start_conflicts(scenario)
    yield from _event_conflicts(scenario)
    if (needed_hz := _physics_hz_needed(scenario)) > scenario.crane.physics_hz:
        cure = f"set crane.physics_hz to {needed_hz}"
        if needed_hz > MAX_PHYSICS_HZ:
            cure = "lower crane.rope_damping_ms or crane.rope_stiffness_mn"
        yield ("crane", "physics_hz"), f"these ropes are too stiff for the time step; {cure}"
    if not spreader_lens(scenario).covers_frame:
        cause = "this distortion folds back inside the frame; narrow fov_deg or reduce it"
        yield ("cameras", "spreader", "distortion"), cause
    elif to_run and not _sees_the_hole_when_low(scenario):
        cause = f"the hole would leave the frame above {_LAST_SIGHT_M} m, too soon to land by"
        yield ("cameras", "spreader", "fov_deg"), f"{cause}; widen fov_deg, or make size_px taller"
    if to_run:
        yield from list(site_conflicts(scenario)) or _timeline_conflicts(scenario)


def _event_conflicts(scenario: Scenario) -> Iterator[tuple[KeyPath, str]]:
    for index, happening in enumerate(scenario.expect.events):
        section, _, number = (happening.of or "").partition(".")
        if number and int(number) >= (count := len(getattr(scenario, section))):
            cause = f"there is no {happening.of}; {section} has {count}, counted from 0"
            yield ("expect", "events", index, "of"), cause


def _task_conflicts(scenario: Scenario) -> Iterator[tuple[KeyPath, str]]:
    if scenario.task != "cycle":
        return
    yard, to = drawn_block(scenario), scenario.destination
    if yard.base not in yard.stack_tops or abs(to.row) + 2 * abs(to.bay) < 2:
        cause = "a stack of the block, as high as the target's, and not it or the one beside it"
        yield ("destination",), f"row {to.row}, bay {to.bay} must be {cause}"


def _timeline_conflicts(scenario: Scenario) -> Iterator[tuple[KeyPath, str]]:
    cameras = list(nominal_config(scenario).mounts)
    for index, fault in enumerate(scenario.faults):
        for key, cause in fault_conflicts(scenario, fault, cameras):
            yield ("faults", index, key), cause
    for index, change in enumerate(scenario.changes):
        if index and change.at_s < scenario.changes[index - 1].at_s:
            yield ("changes", index, "at_s"), "list the changes in the order of their times"
        if cause := change_conflict(scenario, change):
            yield ("changes", index, change.label), cause
    if len(scenario.all_workers) > MAX_WORKERS:
        yield ("changes",), f"a scenario has at most {MAX_WORKERS} workers"


def fault_conflicts(
    scenario: Scenario, fault: Fault, cameras: Sequence[str]
) -> Iterator[tuple[str, str]]:
    if fault.axis and fault.axis not in (axes := drive_axes(scenario)):
        yield "axis", f"the crane has no {fault.axis}; its axes are {', '.join(axes)}"
    if not fault.of_a_camera:
        return
    frame_s = 1 / scenario.cameras.of(fault.camera_role).rate_hz
    if not any(map(fault.affects, cameras)):
        yield "camera", f"there is no camera {fault.camera}; the cameras are {', '.join(cameras)}"
    elif fault.for_s is not None and fault.for_s < frame_s:
        yield "for_s", f"this fault could fall between two frames, which are {frame_s:.3f} s apart"


def change_conflict(scenario: Scenario, change: Change) -> str:
    if change.wind_mps is not None and scenario.weather.wind_file:
        return "the wind comes from wind_file, and cannot be changed"
    if change.jog and change.jog.skew_degps and not scenario.crane.skew.fitted:
        return "the crane has no skew drive to jog"
    if change.params is not None:
        try:
            with_params(scenario.controller, change.params)
        except ValidationError as error:
            return f"{dotted(error.errors()[0]['loc'])}: {error.errors()[0]['msg']}"
    return obstruction(scenario, change.worker) if change.worker else ""


def _sees_the_hole_when_low(scenario: Scenario) -> bool:
    camera, size = spreader_cameras(scenario)[0], SIZES[scenario.yard.container]
    hole_m = np.array((*size.corner_hole_m(camera.corner), -_LAST_SIGHT_M))
    casting_m = hole_m + np.array([(0.08 * x, 0.08 * y, 0) for x, y in CORNER_SIGNS])
    pixels = camera.lens.project((casting_m - camera.position_m) @ camera.rotation)
    return bool(((pixels >= 0) & (pixels < (camera.lens.width_px, camera.lens.height_px))).all())


def _start_conflicts(scenario: Scenario) -> Iterator[tuple[KeyPath, str]]:
    yard, start = placed_block(scenario), start_pose(scenario)
    under_m = yard.size.height_m if yard.starts_carried else TWISTLOCK_REACH_M
    points_m = start.position_m[2] - under_m - _START_CLEARANCE_M

    def outline_m(pose: Pose) -> Floats:
        corners_m = np.column_stack((np.multiply(CORNER_SIGNS, yard.size.half_extent_m), [0] * 4))
        return pose.to_world(corners_m)[:, :2].astype(np.float32)

    for top in yard.stack_tops:
        roof = yard.pose(top)
        shared_m2, _ = cv2.intersectConvexConvex(outline_m(start), outline_m(roof))
        if shared_m2 > 0 and points_m < roof.position_m[2]:
            least_m = scenario.start.height_m + roof.position_m[2] - points_m
            stack = "the target's stack" if top == yard.target else f"the stack under {top}"
            cause = f"the spreader would start inside {stack}"
            yield ("start", "height_m"), f"{cause}; start.height_m must be over {least_m:.2f}"
            return
    if scenario.start.height_m <= TWISTLOCK_REACH_M:
        yield ("start", "height_m"), "the spreader must start above the target"


def _physics_hz_needed(scenario: Scenario) -> int:
    """Rope forces are applied explicitly, so the step must resolve the spreader's bounce."""
    crane = scenario.crane
    radii_m = gyration_radii_m(SIZES[scenario.yard.container])
    x_m, y_m = crane.sheave_spacing_m
    lever = max(1.0, y_m / 2 / radii_m[0], x_m / 2 / radii_m[1])
    shortest_m = shortest_rope_m(scenario)
    squared_per_s2 = 4e6 * crane.rope_stiffness_mn / shortest_m / crane.spreader_mass_kg * lever**2
    needed_hz = max(math.sqrt(squared_per_s2), squared_per_s2 * crane.rope_damping_ms / 1000)
    return 50 * math.ceil(needed_hz / 50)
