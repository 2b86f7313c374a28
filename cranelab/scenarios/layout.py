"""A scenario's block of containers, its stack map and its job."""

import math
from dataclasses import replace

from scipy.spatial.transform import Rotation

from cranelab.core.block import BlockLayout, Slot
from cranelab.core.containers import SIZES
from cranelab.core.job import Job, Landing, Leg, Move, legs
from cranelab.core.pose import Pose
from cranelab.core.seeds import stream
from cranelab.core.site_plan import Place, SitePlan, Stack
from cranelab.scenarios.schema import Scenario


def stated_block(scenario: Scenario) -> BlockLayout:
    """The plan from the keys alone. A stack that they do not state is within a tier of `tier`."""
    config, to = scenario.yard, scenario.destination
    bases = {"stack": Slot(0, 0, config.tier), "cycle": Slot(to.row, to.bay, config.tier)}
    base, (lowest, highest) = bases.get(scenario.task), _unstated_tiers(scenario)
    left, right = config.neighbour_tiers or (config.tier, config.tier)
    tops, lowest_tiers = [], {}
    for row, bay in _places(scenario):
        tier = {-1: left, 0: config.tier, 1: right}.get(row)
        if tier is None and base and abs(row - base.row) <= 1 and abs(bay - base.bay) <= 1:
            tier = config.tier
        tops.append(Slot(row, bay, highest if tier is None else tier))
        if tier is None:
            lowest_tiers[tops[-1]] = lowest
    return BlockLayout(
        size=SIZES[config.container],
        rows=config.rows,
        bays=config.bays,
        tier=config.tier,
        row_gap_m=config.row_gap_m,
        bay_gap_m=config.bay_gap_m,
        stack_tops=tuple(top for top in tops if top.tier > 0),
        lowest_tiers=lowest_tiers,
        base=base,
    )


def drawn_block(scenario: Scenario) -> BlockLayout:
    """The plan of a simulated yard, whose unstated stacks are drawn from the seed."""
    block, (lowest, highest) = stated_block(scenario), _unstated_tiers(scenario)
    rng = stream(scenario.seed, "stacks")
    # One draw for every place, so that stating a stack does not change the others.
    drawn = {place: int(rng.integers(lowest, highest + 1)) for place in _places(scenario)}
    tops = (
        replace(top, tier=drawn[top.row, top.bay]) if top in block.lowest_tiers else top
        for top in block.stack_tops
    )
    return replace(block, stack_tops=tuple(tops), lowest_tiers={})


def placed_block(scenario: Scenario) -> BlockLayout:
    """The simulated block where `start` puts it, with its top boxes askew. This is no plan."""
    block, config, start = drawn_block(scenario), scenario.yard, scenario.start
    tops = block.stack_tops if config.askew_mm or config.askew_deg or config.tilt_mm else ()
    misplaced = {top: _askew(scenario, top) for top in tops}
    return replace(block, misplaced=misplaced).moved_to(
        start.offset_m, math.radians(start.skew_deg)
    )


def site_plan(block: BlockLayout) -> SitePlan:
    """Of the block as it is planned: square, and where the job says."""
    roofs_m = (block.roof_m(top) for top in block.stack_tops)
    stacks = (Stack(Place(x_m, y_m), block.size.half_extent_m, z_m) for x_m, y_m, z_m in roofs_m)
    return SitePlan(stacks=tuple(stacks), is_surveyed=True, gives_shelter=True)


def job_of(scenario: Scenario) -> Job:
    block, here = stated_block(scenario), Place(0.0, 0.0)
    move = Move(
        container=block.size,
        gross_kg=block.size.tare_kg + scenario.yard.cargo_kg,
        source=None if block.starts_carried else here,
        destination=Place(*block.roof_m(block.base)[:2]) if block.base else None,
    )
    return (move,)


def legs_of(scenario: Scenario) -> list[Leg]:
    """Of a simulated run."""
    return list(legs(job_of(scenario), site_plan(drawn_block(scenario))))


def first_landing(scenario: Scenario) -> Landing:
    return legs_of(scenario)[0].landing


def _places(scenario: Scenario) -> list[tuple[int, int]]:
    """Each stack's row and bay."""
    rows, bays = scenario.yard.rows, scenario.yard.bays
    across = range(-(rows // 2), rows - rows // 2)
    return [(row, bay) for bay in range(0, -bays, -1) for row in across]


def _unstated_tiers(scenario: Scenario) -> tuple[int, int]:
    """The least and the greatest."""
    return max(scenario.yard.tier - 1, 1), scenario.yard.tier + 1


def _askew(scenario: Scenario, top: Slot) -> Pose:
    config = scenario.yard
    half_x_m, half_y_m = SIZES[config.container].half_extent_m
    askew_m, tilt_m = config.askew_mm / 1000, config.tilt_mm / 1000
    x, y, turn, side, end = stream(scenario.seed, f"askew {top}").uniform(-1, 1, 5).tolist()
    tilts_rad = (end * tilt_m / (4 * half_y_m), side * tilt_m / (4 * half_x_m))
    rise_m = (abs(side) + abs(end)) * tilt_m / 4  # its lowest corner stays down
    quaternion = Rotation.from_rotvec((*tilts_rad, turn * math.radians(config.askew_deg))).as_quat()
    return Pose((x * askew_m, y * askew_m, rise_m), tuple(quaternion.tolist()))
