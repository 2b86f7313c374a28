"""Where each zone camera is to look, from the yard's plan: the block is only roughly there."""

import itertools
import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from cranelab.core.block import BlockLayout
from cranelab.core.camera import ZoneCamera
from cranelab.core.coverage import CELL_M, Coverage, coverage, sees
from cranelab.core.gantry import standing_obstacles
from cranelab.core.nominal import NominalConfig
from cranelab.core.sightlines import Obstacles
from cranelab.core.units import Floats
from cranelab.scenarios.zone_coverage import route_zone_m

_MAX_OFFSET_M, _MAX_SKEW_RAD = 1.0, math.radians(4)  # of the block, from its plan
_PROBES = 48
_MIN_ABOVE_ROOF_M = 1.0


class Survey(NamedTuple):
    places_m: Floats  # where a person may stand in its view
    probes_m: Floats  # on the zones' edge, where it is the nearest camera that is sure to see


def surveys(nominal: NominalConfig) -> dict[ZoneCamera, Survey]:
    """Each zone camera's. Where stacks are of unknown height, each use takes the safe side."""
    spec, block = nominal.guard, nominal.block
    assert spec is not None
    load_m = route_zone_m(block, spec.warning_m(nominal.crane.axes))
    polygons_m = [load_m, *(np.array(zone.polygon_m) for zone in spec.zones)]

    def grids_of(layout: BlockLayout) -> list[Coverage]:
        """With the block at each extreme of where it may stand."""
        limits = (_MAX_OFFSET_M, _MAX_OFFSET_M, _MAX_SKEW_RAD)
        extremes = itertools.product(*((-limit, limit) for limit in limits))
        moved = (layout.moved_to((x_m, y_m), skew_rad) for x_m, y_m, skew_rad in extremes)
        height_m = nominal.crane.trolley_height_m
        return [
            coverage(spec.cameras, standing_obstacles(one, height_m), polygons_m) for one in moved
        ]

    grids = grids_of(block)
    lowest = grids_of(block.at_its_lowest()) if block.lowest_tiers else grids
    may_see, places_m = np.any([grid.seen for grid in lowest], axis=0), grids[0].places_m
    zoned = np.any([grids[0].inside(polygon_m) for polygon_m in polygons_m], axis=0)
    sure = (
        np.all([grid.seen for grid in grids], axis=0)
        & zoned
        & ~ndimage.binary_erosion(zoned, iterations=2)
    )
    ranges_m = np.array([np.linalg.norm(places_m - one.position_m, axis=2) for one in spec.cameras])
    nearest = np.where(sure, ranges_m, np.inf).argmin(axis=0)
    found = {}
    for index, camera in enumerate(spec.cameras):
        edge_m = places_m[sure[index] & (nearest == index)]
        if not len(edge_m):  # it is nowhere the nearest, and must still notice fog
            edge_m = places_m[may_see[index]]
        # A little wider, for people who are partly hidden.
        ground_m = places_m[ndimage.binary_dilation(may_see[index], iterations=2)]
        looked_m = np.vstack((ground_m, _roofs_m(block, spec.danger_m(nominal.crane.axes), camera)))
        edge_m = edge_m if len(edge_m) else looked_m  # it watches only roofs
        found[camera] = Survey(looked_m, edge_m[:: len(edge_m) // _PROBES + 1])
    return found


def _roofs_m(block: BlockLayout, reach_m: float, camera: ZoneCamera) -> Floats:
    """Those within `reach_m` of the load that the camera may look down on, at any height."""
    half_x_m, half_y_m = block.size.half_extent_m
    places_m = np.reshape(
        [
            (x_m, y_m, top_m)
            for mid_x_m, mid_y_m, top_m in map(block.roof_m, block.possible_tops)
            if top_m + _MIN_ABOVE_ROOF_M <= camera.position_m[2]
            for x_m in _across_m(mid_x_m, half_x_m)
            for y_m in _across_m(mid_y_m, half_y_m)
        ],
        (-1, 3),
    )
    route_m = route_zone_m(block, 0.0)
    beyond_m = places_m[:, :2] - places_m[:, :2].clip(route_m.min(axis=0), route_m.max(axis=0))
    places_m = places_m[np.linalg.norm(beyond_m, axis=1) <= reach_m]
    stacks = Obstacles(block.from_world, block.at_its_lowest().stacks_m)
    return places_m[sees(camera, places_m, [stacks])]


def _across_m(middle_m: float, half_m: float) -> Floats:
    return np.arange(middle_m - half_m - _MAX_OFFSET_M, middle_m + half_m + _MAX_OFFSET_M, CELL_M)
