"""Where each zone camera is to look, from the yard's plan: the block is only roughly there."""

import itertools
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from cranelab.core.camera import ZoneCamera
from cranelab.core.coverage import CELL_M, coverage, sees
from cranelab.core.sightlines import Obstacles
from cranelab.core.units import Floats
from cranelab.core.zones import GuardSpec
from cranelab.scenarios import build, site
from cranelab.scenarios.schema import Scenario
from cranelab.sim import obstacles

_DOUBT_M, _DOUBT_RAD = 1.0, math.radians(4)
_PROBES = 48
_MIN_ABOVE_ROOF_M = 1.0


class Survey(NamedTuple):
    places_m: Floats  # where a person may stand in its view
    probes_m: Floats  # on the zones' edge, where it is the nearest camera that is sure to see


def surveys(scenario: Scenario, spec: GuardSpec | None = None) -> dict[ZoneCamera, Survey]:
    """`spec` has a real rig's cameras, in place of the scenario's."""
    spec, plant, yard = (
        spec or site.guard_spec(scenario),
        build.plant_spec(scenario),
        build.yard(scenario),
    )
    load_m = site.route_zone_m(scenario, spec.warning_m(plant.axes))
    polygons_m = [load_m, *(np.array(zone.polygon_m) for zone in spec.zones)]
    grids = [
        coverage(
            spec.cameras,
            obstacles.standing(
                replace(yard, offset_m=(x_m, y_m), skew_rad=skew_rad), plant.trolley_height_m
            ),
            polygons_m,
        )
        for x_m, y_m, skew_rad in itertools.product(
            *((-doubt, doubt) for doubt in (_DOUBT_M, _DOUBT_M, _DOUBT_RAD))
        )
    ]
    seen, places_m = np.array([grid.seen for grid in grids]), grids[0].places_m
    zoned = np.any([grids[0].inside(polygon_m) for polygon_m in polygons_m], axis=0)
    sure = seen.all(axis=0) & zoned & ~ndimage.binary_erosion(zoned, iterations=2)
    ranges_m = np.array([np.linalg.norm(places_m - one.position_m, axis=2) for one in spec.cameras])
    nearest = np.where(sure, ranges_m, np.inf).argmin(axis=0)
    found = {}
    for index, camera in enumerate(spec.cameras):
        edge_m = places_m[sure[index] & (nearest == index)]
        if not len(edge_m):  # it is nowhere the nearest, and must still notice fog
            edge_m = places_m[seen[:, index].any(axis=0)]
        # A little wider, for people who are partly hidden.
        ground_m = places_m[ndimage.binary_dilation(seen[:, index].any(axis=0), iterations=2)]
        looked_m = np.vstack((ground_m, _roofs_m(scenario, spec, camera)))
        edge_m = edge_m if len(edge_m) else looked_m  # it watches only roofs
        found[camera] = Survey(looked_m, edge_m[:: len(edge_m) // _PROBES + 1])
    return found


def _roofs_m(scenario: Scenario, spec: GuardSpec, camera: ZoneCamera) -> Floats:
    """Those in the load's danger zone that the camera looks down on, where the plan has them."""
    plant = build.plant_spec(scenario)
    yard = replace(build.yard(scenario), offset_m=(0.0, 0.0), skew_rad=0.0)
    reach_m = spec.danger_m(plant.axes)
    places_m = np.reshape(
        [
            (x_m, y_m, high_m[2])
            for low_m, high_m in yard.stacks_m
            if high_m[2] + _MIN_ABOVE_ROOF_M <= camera.position_m[2]
            for x_m in np.arange(low_m[0] - _DOUBT_M, high_m[0] + _DOUBT_M, CELL_M)
            for y_m in np.arange(low_m[1] - _DOUBT_M, high_m[1] + _DOUBT_M, CELL_M)
        ],
        (-1, 3),
    )
    route_m = site.route_zone_m(scenario, 0.0)
    beyond_m = places_m[:, :2] - places_m[:, :2].clip(route_m.min(axis=0), route_m.max(axis=0))
    places_m = places_m[np.linalg.norm(beyond_m, axis=1) <= reach_m]
    return places_m[sees(camera, places_m, [Obstacles(yard.from_world, yard.stacks_m)])]
