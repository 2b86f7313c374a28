"""The zones around a job's route, and what the zone cameras see of them past a block."""

import cmath

import numpy as np

from cranelab.core.block import BlockLayout
from cranelab.core.coverage import Coverage, coverage
from cranelab.core.gantry import standing_obstacles
from cranelab.core.sightlines import Obstacles
from cranelab.core.units import Floats, Vec2
from cranelab.core.zones import GuardSpec, around_load_m
from cranelab.scenarios.nominal_crane import drive_axes, trolley_height_m
from cranelab.scenarios.schema import Scenario


def obstacles_of(scenario: Scenario, block: BlockLayout) -> list[Obstacles]:
    return standing_obstacles(block, trolley_height_m(scenario))


def route_zone_m(block: BlockLayout, reach_m: float) -> Floats:
    """The polygon that keeps `reach_m` from the load, wherever its job takes it."""
    x_m, y_m, _ = block.roof_m(block.base or block.target)
    half_x_m, half_y_m = block.size.half_extent_m
    half_m = (half_x_m + abs(x_m) / 2, half_y_m + abs(y_m) / 2)
    middle_m = complex(*block.offset_m) + complex(x_m, y_m) / 2 * cmath.rect(1, block.skew_rad)
    return around_load_m(half_m, (middle_m.real, middle_m.imag, block.skew_rad), reach_m)


def zones_m(scenario: Scenario, spec: GuardSpec, block: BlockLayout) -> list[Floats]:
    """The load's warning zone by the plan and where the block stands, and then the fixed zones."""
    reach_m = spec.warning_m(drive_axes(scenario))
    return [
        route_zone_m(block.moved_to((0.0, 0.0), 0.0), reach_m),
        route_zone_m(block, reach_m),
        *(np.array(zone.polygon_m) for zone in spec.zones),
    ]


def watched(scenario: Scenario, spec: GuardSpec, block: BlockLayout) -> Coverage:
    return coverage(spec.cameras, obstacles_of(scenario, block), zones_m(scenario, spec, block))


def ways_in_m(scenario: Scenario, spec: GuardSpec, block: BlockLayout) -> list[Vec2 | None]:
    """For each of `zones_m`, a place in it that can be reached unseen."""
    grid = watched(scenario, spec, block)
    return [grid.way_in_m(polygon_m) for polygon_m in zones_m(scenario, spec, block)]
