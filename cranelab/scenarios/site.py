"""From a scenario's keys to the people on its ground, and the cameras that watch for them."""

import cmath
import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from cranelab.core.camera import Lens, Mount, ZoneCamera, as_rows
from cranelab.core.coverage import Coverage, coverage
from cranelab.core.nominal import NominalConfig
from cranelab.core.sightlines import Obstacles
from cranelab.core.units import Floats, Vec2
from cranelab.core.zones import POSITION_ERROR_M, GuardSpec, Zone, around_load_m
from cranelab.scenarios import build
from cranelab.scenarios.cameras import Pole, ZoneCameras
from cranelab.scenarios.people import Worker
from cranelab.scenarios.schema import Scenario
from cranelab.sim import obstacles
from cranelab.sim.camera import looking_at
from cranelab.sim.scene import Scene
from cranelab.sim.shutter import Shutter
from cranelab.sim.walks import Walk, random_path_m

_MORE_TRIES = 4  # for fixed zones, which may be large: a refusal must come quickly
_AIM_AT_M = 22.0  # from a pole of the usual height, which keeps the horizon just in the picture


def keys(scenario: Scenario) -> ZoneCameras:
    return scenario.cameras.zone or ZoneCameras()


def standing(scenario: Scenario) -> list[Obstacles]:
    return obstacles.standing(build.yard(scenario), build.plant_spec(scenario).trolley_height_m)


def scene(scenario: Scenario) -> Scene:
    """With the zone cameras' masts."""
    cameras = guard_spec(scenario).cameras if scenario.is_guarded else ()
    return replace(build.scene(scenario), masts_m=tuple(one.position_m for one in cameras))


def walks(scenario: Scenario) -> list[Walk]:
    """Of those who are there from the start."""
    return [walk(scenario, index, worker) for index, worker in enumerate(scenario.workers)]


def walk(scenario: Scenario, index: int, worker: Worker) -> Walk:
    yard = build.yard(scenario)
    path_m = worker.path_m or random_path_m(yard, index, standing(scenario))
    stack_m = stack_under_m(scenario, path_m[0]) if worker.on_roof else None
    return Walk(
        yard,
        index,
        path_m,
        floor_m=0.0 if stack_m is None else stack_m[1, 2],
        speed_mps=worker.speed_mps,
        waits_s=(*worker.waits_s, *[0.0] * len(path_m)),
        crouches=worker.crouches,
    )


def stack_under_m(scenario: Scenario, at_m: Vec2) -> Floats | None:
    """The least and greatest corner of the stack at this place of the block's frame."""
    stacks_m = build.yard(scenario).stacks_m
    under = ((stacks_m[:, 0, :2] <= at_m) & (at_m <= stacks_m[:, 1, :2])).all(axis=1)
    return stacks_m[under.argmax()] if under.any() else None


def lens(scenario: Scenario) -> Lens:
    zone = keys(scenario)
    return Lens.centred(*zone.size_px, zone.fov_deg, zone.distortion)


def unwatched_spec(scenario: Scenario) -> GuardSpec:
    """All but its cameras."""
    guard = scenario.guard
    return GuardSpec(
        cameras=(),
        zones=tuple(Zone(kind=one.kind, polygon_m=one.polygon_m) for one in scenario.zones),
        frame_s=1 / keys(scenario).rate_hz,
        clear_s=guard.clear_s,
        slow_mps=guard.slow_mps,
        full_mps=guard.speed_mps,
        approach_mps=guard.approach_mps,
        allowance_m=guard.clearance_m + guard.sway_m + POSITION_ERROR_M,
    )


@lru_cache(maxsize=8)
def guard_spec(scenario: Scenario) -> GuardSpec:
    """Where no poles are given, the first of the usual ones that see every way in."""
    given, lenses = keys(scenario).poles, [lens(scenario)] * 4
    specs = [
        replace(unwatched_spec(scenario), cameras=tuple(map(camera_on, poles, "abcd", lenses)))
        for poles in ([given] if given else _usual_poles(scenario))
    ]
    # The load's zones first: they are quicker to check, and rule out most.
    able = (spec for spec in specs if not any(ways_in_m(scenario, replace(spec, zones=()))))
    first = next(able, specs[0])
    tried = itertools.chain([first], itertools.islice(able, _MORE_TRIES))
    whole = (spec for spec in tried if not any(ways_in_m(scenario, spec)))
    return next(whole, first) if scenario.zones else first


def nominal_config(scenario: Scenario) -> NominalConfig:
    return NominalConfig(
        crane=build.crane_spec(scenario),
        site=build.site_plan(build.yard(scenario)),
        job=build.job(scenario),
        guard=guard_spec(scenario) if scenario.is_guarded else None,
    )


def shutters(scenario: Scenario) -> dict[str, Shutter]:
    """Of every camera: the spreader's, and then the zone's."""
    zone = guard_spec(scenario).cameras if scenario.is_guarded else ()
    mounts: list[Mount] = [*build.cameras(scenario), *zone]
    return {
        one.name: Shutter(one.name, build.timing(scenario, one.role), scenario.seed)
        for one in mounts
    }


def route_zone_m(scenario: Scenario, reach_m: float, *, as_planned: bool = True) -> Floats:
    """The polygon that keeps `reach_m` from the load, wherever its job takes it."""
    yard = build.yard(scenario)
    x_m, y_m, _ = yard.roof_m(yard.base or yard.target)
    half_m = (yard.size.half_extent_m[0] + abs(x_m) / 2, yard.size.half_extent_m[1] + abs(y_m) / 2)
    offset_m, skew_rad = ((0.0, 0.0), 0.0) if as_planned else (yard.offset_m, yard.skew_rad)
    middle_m = complex(*offset_m) + complex(x_m, y_m) / 2 * cmath.rect(1, skew_rad)
    return around_load_m(half_m, (middle_m.real, middle_m.imag, skew_rad), reach_m)


def zones_m(scenario: Scenario, spec: GuardSpec) -> list[Floats]:
    """The load's warning zone by the plan and where the block stands, and then the fixed zones."""
    reach_m = spec.warning_m(build.plant_spec(scenario).axes)
    return [
        route_zone_m(scenario, reach_m),
        route_zone_m(scenario, reach_m, as_planned=False),
        *(np.array(zone.polygon_m) for zone in spec.zones),
    ]


def watched(scenario: Scenario, spec: GuardSpec) -> Coverage:
    return coverage(spec.cameras, standing(scenario), zones_m(scenario, spec))


def ways_in_m(scenario: Scenario, spec: GuardSpec) -> list[Vec2 | None]:
    """For each of `zones_m`, a place in it that can be reached unseen."""
    grid = watched(scenario, spec)
    return [grid.way_in_m(polygon_m) for polygon_m in zones_m(scenario, spec)]


def camera_on(pole: Pole, letter: str, lens: Lens) -> ZoneCamera:
    eye_m = (*pole.at_m, pole.height_m)
    rotation = as_rows(looking_at(np.array((*pole.aim_m, 0)), np.array(eye_m)))
    return ZoneCamera(name=f"zone-{letter}", lens=lens, position_m=eye_m, rotation=rotation)


def _usual_poles(scenario: Scenario) -> Iterator[list[Pole]]:
    """Two beyond the open end, so that both see the lanes and each its own flank.

    Failing that, two across the diagonal, and then one at each corner.
    """
    low_m, high_m = np.percentile(route_zone_m(scenario, 0.0), (0, 100), axis=0)
    middle_m, (side_m, end_m) = (low_m + high_m) / 2, (high_m - low_m) / 2
    wider_m = side_m - build.yard(scenario).size.half_extent_m[0]
    layouts = ([(1, 1), (-1, 1)], [(1, 1), (-1, -1)], [(1, 1), (-1, 1), (-1, -1), (1, -1)])
    for layout, beyond_m, (x_m, inward_deg) in itertools.product(
        layouts, (13.5, 12, 15), ((11, 34), (12.5, 38), (9.5, 31), (14.5, 43), (7.5, 25))
    ):
        at_m, inward_rad = np.array((x_m + wider_m, end_m + beyond_m)), math.radians(inward_deg)
        aim_m = at_m - _AIM_AT_M * np.array((math.sin(inward_rad), math.cos(inward_rad)))
        yield [
            Pole(at_m=(middle_m + at_m * signs).tolist(), aim_m=(middle_m + aim_m * signs).tolist())
            for signs in layout
        ]
