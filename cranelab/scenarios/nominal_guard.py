"""The guard as a scenario's keys have it, and the poles that its cameras stand on."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from cranelab.core.block import BlockLayout
from cranelab.core.camera import Lens, ZoneCamera, as_rows, looking_at
from cranelab.core.zones import POSITION_ERROR_M, GuardSpec, Zone
from cranelab.scenarios.cameras import Pole
from cranelab.scenarios.layout import placed_block, stated_block
from cranelab.scenarios.schema import Scenario
from cranelab.scenarios.zone_coverage import route_zone_m, ways_in_m

_MORE_TRIES = 4  # for fixed zones, which may be large: a refusal must come quickly
_AIM_AT_M = 22.0  # from a pole of the usual height, which keeps the horizon just in the picture


def guard_spec(scenario: Scenario) -> GuardSpec:
    """Of a simulated site, whose poles were put up around the block as it stands."""
    return spec_on_poles(scenario, poles_for(scenario, placed_block(scenario)))


def with_a_rigs_poles(scenario: Scenario) -> Scenario:
    """With the poles that a rig takes its `sim` zone cameras to stand on, from the keys alone."""
    if not scenario.is_guarded:
        return scenario
    poles = poles_for(scenario, stated_block(scenario))
    if poles == poles_for(scenario, placed_block(scenario)):
        return scenario
    zone = scenario.cameras.of_zone.model_copy(update={"poles": poles})
    cameras = scenario.cameras.model_copy(update={"zone": zone})
    return scenario.model_copy(update={"cameras": cameras})


def spec_on_poles(scenario: Scenario, poles: Sequence[Pole]) -> GuardSpec:
    cameras = map(camera_on, poles, "abcd", itertools.repeat(zone_lens(scenario)))
    return replace(unwatched_spec(scenario), cameras=tuple(cameras))


@lru_cache(maxsize=8)
def poles_for(scenario: Scenario, block: BlockLayout) -> tuple[Pole, ...]:
    """Those given, or else the first of the usual ones that see every way in past this block."""
    if given := scenario.cameras.of_zone.poles:
        return given

    def leaks(poles: Sequence[Pole], *, fixed_zones: bool) -> bool:
        spec = spec_on_poles(scenario, poles)
        return any(ways_in_m(scenario, spec if fixed_zones else replace(spec, zones=()), block))

    usual = list(map(tuple, _usual_poles(block.moved_to((0.0, 0.0), 0.0))))
    # The load's zones first: they are quicker to check, and rule out most.
    able = (poles for poles in usual if not leaks(poles, fixed_zones=False))
    first = next(able, usual[0])
    tried = itertools.chain([first], itertools.islice(able, _MORE_TRIES))
    whole = (poles for poles in tried if not leaks(poles, fixed_zones=True))
    return next(whole, first) if scenario.zones else first


def unwatched_spec(scenario: Scenario) -> GuardSpec:
    """All but its cameras."""
    guard = scenario.guard
    return GuardSpec(
        cameras=(),
        zones=tuple(Zone(kind=one.kind, polygon_m=one.polygon_m) for one in scenario.zones),
        frame_s=1 / scenario.cameras.of_zone.rate_hz,
        clear_s=guard.clear_s,
        slow_mps=guard.slow_mps,
        full_mps=guard.speed_mps,
        approach_mps=guard.approach_mps,
        allowance_m=guard.clearance_m + guard.sway_m + POSITION_ERROR_M,
    )


def zone_lens(scenario: Scenario) -> Lens:
    zone = scenario.cameras.of_zone
    return Lens.centred(*zone.size_px, zone.fov_deg, zone.distortion)


def camera_on(pole: Pole, letter: str, lens: Lens) -> ZoneCamera:
    eye_m = (*pole.at_m, pole.height_m)
    rotation = as_rows(looking_at(np.array((*pole.aim_m, 0)), np.array(eye_m)))
    return ZoneCamera(name=f"zone-{letter}", lens=lens, position_m=eye_m, rotation=rotation)


def _usual_poles(block: BlockLayout) -> Iterator[list[Pole]]:
    """Two beyond the open end, so that both see the lanes and each its own flank.

    Failing that, two across the diagonal, and then one at each corner.
    """
    low_m, high_m = np.percentile(route_zone_m(block, 0.0), (0, 100), axis=0)
    middle_m, (side_m, end_m) = (low_m + high_m) / 2, (high_m - low_m) / 2
    wider_m = side_m - block.size.half_extent_m[0]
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
