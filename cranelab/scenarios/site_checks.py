"""Workers who would walk through steel, and zones that the cameras cannot watch."""

import math
from collections.abc import Iterator

import numpy as np

from cranelab.core.fields import KeyPath, dotted
from cranelab.scenarios.layout import drawn_block, placed_block
from cranelab.scenarios.nominal_crane import drive_axes
from cranelab.scenarios.nominal_guard import guard_spec, unwatched_spec, zone_lens
from cranelab.scenarios.paths import along_m, stack_under_m
from cranelab.scenarios.people import Worker
from cranelab.scenarios.schema import Scenario
from cranelab.scenarios.zone_coverage import watched, zones_m

_SQUEEZE_M = 0.15  # sideways, a person fits any gap between stacks
_WIDEST_ZONE_M = 60.0
_UNWATCHED = "the cameras cannot watch this zone"


def site_conflicts(scenario: Scenario) -> Iterator[tuple[KeyPath, str]]:
    for index, worker in enumerate(scenario.workers):
        if cause := obstruction(scenario, worker):
            yield ("workers", index, "path_m"), cause
    if scenario.is_guarded:
        yield from _camera_conflicts(scenario)


def obstruction(scenario: Scenario, worker: Worker) -> str:
    if worker.path_m is None:
        return ""
    steps_m, yard = along_m(worker.path_m), drawn_block(scenario)
    if worker.on_roof:
        stack_m = stack_under_m(yard, worker.path_m[0])
        if stack_m is None:
            return "this path is on_roof, but there is no container under its first point"
        off = ((steps_m < stack_m[0, :2]) | (steps_m > stack_m[1, :2])).any(axis=1)
        return f"this path leaves its roof at {_place(steps_m[off.argmax()])}" if off.any() else ""
    for top, (low_m, high_m) in zip(yard.stack_tops, yard.stacks_m[..., :2], strict=True):
        inside = (np.maximum(low_m - steps_m, steps_m - high_m) < _SQUEEZE_M - 1e-6).all(axis=1)
        if inside.any():
            stack = "the target's stack" if top == yard.target else f"the stack under {top}"
            cure = "go round it, or set on_roof: true"
            return f"this path goes through {stack} at {_place(steps_m[inside.argmax()])}; {cure}"
    return ""


def _camera_conflicts(scenario: Scenario) -> Iterator[tuple[KeyPath, str]]:
    config, folded = scenario.cameras.of_zone, not zone_lens(scenario).covers_frame
    if folded:
        cause = "this distortion folds back inside the frame; narrow fov_deg or reduce it"
        yield ("cameras", "zone", "distortion"), cause
    steep = [
        index
        for index, pole in enumerate(config.poles)
        if math.dist(pole.at_m, pole.aim_m) < pole.height_m
    ]
    for index in steep:
        cause = "people cannot be told from so far above; aim at least the pole's height away"
        yield ("cameras", "zone", "poles", index, "aim_m"), cause
    reach_m = unwatched_spec(scenario).warning_m(drive_axes(scenario))
    if reach_m > _WIDEST_ZONE_M:
        cause = f"the load's zone would reach {reach_m:.0f} m, and the limit is {_WIDEST_ZONE_M:g}"
        yield ("guard", "speed_mps"), f"{cause}; lower guard.speed_mps"
    elif not (folded or steep):
        yield from _blind_spots(scenario, reach_m)


def _blind_spots(scenario: Scenario, reach_m: float) -> Iterator[tuple[KeyPath, str]]:
    spec, block = guard_spec(scenario), placed_block(scenario)
    grid, cure = watched(scenario, spec, block), "place cameras with cameras.zone.poles"
    for index, polygon_m in enumerate(zones_m(scenario, spec, block), -2):
        way_in_m = grid.way_in_m(polygon_m)
        if index < 0 and way_in_m:
            cause = f"the load's zone, which reaches {reach_m:.1f} m, can be entered unseen"
            changed = _changed_keys(scenario)
            cures = ", ".join([*(f"change {dotted(key)}" for key in changed[:3]), cure])
            yield (
                [*changed, ("yard",)][0],
                f"{cause} at {_place(way_in_m)}; {cures}, or lower guard.speed_mps",
            )
            return
        if way_in_m:
            cause = f"{_UNWATCHED}: a person could reach {_place(way_in_m)} unseen"
            yield ("zones", index, "polygon_m"), f"{cause}; {cure}, or draw it smaller"
        elif index >= 0 and not (grid.inside(polygon_m) & grid.seen).any():
            cause = f"{_UNWATCHED}: they see no open ground in it"
            yield ("zones", index, "polygon_m"), cause


def _changed_keys(scenario: Scenario) -> list[KeyPath]:
    """Those off their defaults that bear on the zones' size or on what is seen of them."""
    bearing = {
        ("guard",): (scenario.guard, ("approach_mps", "clearance_m", "sway_m", "speed_mps")),
        ("cameras", "zone"): (scenario.cameras.of_zone, ("poles", "size_px", "fov_deg", "rate_hz")),
        ("yard",): (scenario.yard, ("row_gap_m", "bay_gap_m", "neighbour_tiers")),
        ("crane",): (scenario.crane, ("trolley", "gantry", "hoist", "skew")),
    }
    return [
        (*path, name)
        for path, (section, names) in bearing.items()
        for name in names
        if getattr(section, name) != type(section).model_fields[name].default
    ]


def _place(at_m: np.ndarray | tuple[float, float]) -> str:
    return f"[{at_m[0]:z.1f}, {at_m[1]:z.1f}]"
