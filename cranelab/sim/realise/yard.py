"""A scenario's true yard, the scene that is drawn of it, and the workers who walk in it."""

from collections.abc import Iterable
from dataclasses import fields

from cranelab.core.camera import ZoneCamera
from cranelab.scenarios.layout import placed_block
from cranelab.scenarios.nominal_crane import sheaves_m, trolley_height_m
from cranelab.scenarios.nominal_guard import guard_spec
from cranelab.scenarios.paths import stack_under_m
from cranelab.scenarios.people import Worker
from cranelab.scenarios.schema import Scenario
from cranelab.scenarios.zone_coverage import obstacles_of
from cranelab.sim.realise.weather import true_visibility_m
from cranelab.sim.scene import Scene
from cranelab.sim.traffic import draw_traffic
from cranelab.sim.walks import Walk, random_path_m
from cranelab.sim.yard import Yard


def true_yard(scenario: Scenario) -> Yard:
    block = placed_block(scenario)
    return Yard(seed=scenario.seed, **{one.name: getattr(block, one.name) for one in fields(block)})


def true_scene(scenario: Scenario, on_masts: Iterable[ZoneCamera] = ()) -> Scene:
    yard = true_yard(scenario)
    return Scene(
        yard=yard,
        sheaves_m=sheaves_m(scenario),
        trolley_height_m=trolley_height_m(scenario),
        light=scenario.weather.light,
        visibility_m=true_visibility_m(scenario),
        rain_mmph=scenario.weather.rain_mmph,
        wear=scenario.yard.wear,
        water_in_holes=scenario.yard.water_in_holes,
        debris_in_holes=scenario.yard.debris_in_holes,
        workers=len(scenario.workers),
        traffic=draw_traffic(yard, **dict(scenario.traffic)),
        masts_m=tuple(camera.position_m for camera in on_masts),
        seed=scenario.seed,
    )


def scene_with_masts(scenario: Scenario) -> Scene:
    """With those of the scenario's own zone cameras."""
    return true_scene(scenario, guard_spec(scenario).cameras if scenario.is_guarded else ())


def first_walks(scenario: Scenario) -> list[Walk]:
    """Of those who are there from the start."""
    return [walk_of(scenario, index, worker) for index, worker in enumerate(scenario.workers)]


def walk_of(scenario: Scenario, index: int, worker: Worker) -> Walk:
    yard = true_yard(scenario)
    path_m = worker.path_m or random_path_m(yard, index, obstacles_of(scenario, yard))
    stack_m = stack_under_m(yard, path_m[0]) if worker.on_roof else None
    return Walk(
        yard,
        index,
        path_m,
        floor_m=0.0 if stack_m is None else stack_m[1, 2],
        speed_mps=worker.speed_mps,
        waits_s=(*worker.waits_s, *[0.0] * len(path_m)),
        crouches=worker.crouches,
    )
