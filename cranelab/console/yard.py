"""The yard as boxes, for the browser to draw from any side."""

import math
from typing import Any

from cranelab.core import gantry
from cranelab.core.crane import SHEAVE_HEIGHT_M
from cranelab.core.pose import Pose
from cranelab.core.zones import around_load_m
from cranelab.runtime.monitor import Moment, WatchedRun
from cranelab.scenarios.mission import sees_a_twin
from cranelab.sim import spreader
from cranelab.sim.realise.yard import true_scene


def is_estimated(run: WatchedRun) -> bool:
    """Whether the spreader is a real one, whose place can only be estimated."""
    return run.mission is not None and not sees_a_twin(run.scenario, run.mission.rig)


def standing(run: WatchedRun) -> dict[str, Any]:
    """What stays the same through a run. Of a real yard, only the target is known."""
    scene, size = true_scene(run.scenario), run.nominal.first_landing.container
    yard, simulated = scene.yard, not is_estimated(run)
    others = (slot for slot in yard.slots if slot != yard.target)
    members = gantry.members(yard, scene.trolley_height_m)
    return {
        "container_m": [*size.half_extent_m, size.height_m],
        "estimated": not simulated,
        "top_m": run.nominal.first_landing.top_m,
        "containers": [_place(yard.pose(slot)) for slot in others] if simulated else [],
        "gantry": [one[:2] for one in members] if simulated else [],
        "spreader": [one[:2] for one in spreader.blocks(size, scene.sheaves_m)],
        "sheaves_m": [*scene.sheaves_m, SHEAVE_HEIGHT_M],
        "poles": [one.position_m for one in run.nominal.guard.cameras] if run.nominal.guard else [],
    }


def moving(run: WatchedRun, now: Moment) -> dict[str, Any]:
    """From the truth if there is one, and otherwise as estimated."""
    status, drives, truth = now.tick.status, now.tick.telemetry, now.truth
    known = {"tracked": [one.position_m for one in status.guard.people] if status.guard else []}
    if truth and not is_estimated(run):
        return known | {
            "spreader": _place(truth.spreader),
            "target": _place(truth.target),
            "trolley": _place(truth.trolley),
            "workers": [one.pose.position_m for one in truth.workers],
            "wind_mps": truth.wind_mps,
        }
    if drives is None:
        return known
    (x_m, y_m, skew_rad), spec = drives.position, run.nominal.crane
    sway, error = (
        (status.estimate.sway, status.estimate.error) if status.estimate else ((0,) * 3, None)
    )
    at = (x_m + sway[0], y_m + sway[1], skew_rad + sway[2])
    target = [one - off for one, off in zip(at, error, strict=True)] if error else (0, 0, 0)
    return known | {
        "spreader": [*at[:2], spec.feet_height_m(drives.rope_length_m, drives.rope_load_n), at[2]],
        "target": [*target[:2], run.nominal.first_landing.top_m, target[2]],
        "trolley": [x_m, y_m, spec.trolley_height_m, skew_rad],
    }


def zones(run: WatchedRun, now: Moment, drafts: list[Any]) -> list[dict[str, Any]]:
    """Each has a `kind` and a `polygon_m`, and a fixed one a `name`. A rig's may be a `draft`."""
    spec, guard, tick = run.nominal.crane, run.nominal.guard, now.tick
    half_m = run.nominal.first_landing.container.half_extent_m
    if guard is None:
        return []
    found: list[dict[str, Any]] = [
        {"kind": zone.kind, "polygon_m": zone.polygon_m} for zone in guard.zones
    ]
    found += [{"kind": "draft", "polygon_m": zone["polygon_m"]} for zone in drafts[len(found) :]]
    found = [zone | {"name": f"zones.{index}"} for index, zone in enumerate(found)]
    if tick.telemetry and tick.status.guard and all(map(math.isfinite, tick.telemetry.position)):
        reaches_m = {"warning": guard.warning_m(spec.axes), "danger": tick.status.guard.danger_m}
        for kind, reach_m in reaches_m.items():
            outline_m = around_load_m(half_m, tick.telemetry.position, reach_m)
            found.append({"kind": kind, "polygon_m": outline_m.round(2).tolist()})
    return found


def _place(pose: Pose) -> list[float]:
    return [round(value, 4) for value in (*pose.position_m, pose.heading_rad)]
