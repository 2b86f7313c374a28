"""The job on a real rig: from the scenario, from the PLC, or from where the crane stands."""

import math
from collections.abc import Iterator, Mapping

from cranelab.core.containers import SIZES, SizeName
from cranelab.core.crane import TWISTLOCK_REACH_M
from cranelab.core.errors import MachineError
from cranelab.core.nominal import NominalConfig
from cranelab.core.units import GRAVITY_MPS2
from cranelab.hil.findings import Finding
from cranelab.scenarios.layout import first_landing, stated_block
from cranelab.scenarios.mission import Mission, needs_twin
from cranelab.scenarios.nominal import nominal_config
from cranelab.scenarios.schema import Scenario

_NEAR_THE_SLOT_M = 2.0
_BY_LENGTH_FT: dict[float, SizeName] = {20: "20ft", 40: "40ft", 45: "45ft"}
_TOPS_M = (1.0, 20.0)
_TIER_TOLERANCE = 0.05
_SAME_HEIGHT_M = 0.02


def with_job(
    scenario: Scenario, mission: Mission, positions: Mapping[str, float], tags: Mapping[str, float]
) -> tuple[Scenario, Mission]:
    """`positions` are the real axes', and `tags` the PLC's job."""
    if mission.job_from == "here":
        slot_m = (positions.get("trolley", 0.0), positions.get("gantry", 0.0))
        mission = mission.model_copy(update={"slot_m": slot_m})
    elif mission.job_from == "plc" and scenario.task == "cycle":
        given = _with_the_plcs_container(scenario, tags)
        _require_the_planned_heights(scenario, given, tags)
        yard = scenario.yard.model_copy(update={"cargo_kg": given.yard.cargo_kg})
        scenario = scenario.model_copy(update={"yard": yard})
        mission = mission.model_copy(update={"slot_m": (tags["x_m"], tags["y_m"])})
    elif mission.job_from == "plc":
        scenario = _with_the_plcs_container(scenario, tags)
        heights_m = (tags["top_m"], tags["neighbours_top_m"])
        mission = mission.model_copy(
            update={"slot_m": (tags["x_m"], tags["y_m"]), "heights_m": heights_m}
        )
    if "hoist" in positions and needs_twin(scenario, mission.rig):
        scenario = _starting_from(scenario, mission, positions["hoist"])
    return scenario, mission


def job_findings(
    scenario: Scenario, mission: Mission, positions: Mapping[str, float]
) -> Iterator[Finding]:
    (x_m, y_m), nominal = mission.slot_m, nominal_config(scenario, mission)
    job = nominal.first_landing
    source = {"plc": "the PLC", "here": "where it stands", "scenario": "the scenario"}
    found = f"a {scenario.yard.container} box at [{x_m:z.2f}, {y_m:z.2f}], {job.top_m:.2f} m high"
    found += f", from {source[mission.job_from]}"
    away_m = math.hypot(positions.get("trolley", x_m) - x_m, positions.get("gantry", y_m) - y_m)
    height_m = _height_m(nominal, positions.get("hoist", 0.0))
    if away_m > _NEAR_THE_SLOT_M:
        fix = "drive it over the slot, or say --here"
        yield Finding("job", f"{found}; the crane is {away_m:.1f} m from it", fix)
    elif height_m <= TWISTLOCK_REACH_M:
        lowest = "the load is" if job.carrying else "the spreader's feet are"
        fix = "hoist it clear, or check the job's height and the hoist's zero"
        yield Finding("job", f"{found}; {lowest} {height_m:.2f} m above that", fix)
    else:
        yield Finding("job", found)


def _height_m(nominal: NominalConfig, rope_m: float) -> float:
    """Of the spreader's feet, or of a load that it starts with, above the first target."""
    crane, landing = nominal.crane, nominal.first_landing
    load_m = 0.0
    if landing.carrying:
        crane, load_m = crane.laden(landing), landing.container.height_m
    return (
        crane.feet_height_m(rope_m, crane.spreader_mass_kg * GRAVITY_MPS2) - load_m - landing.top_m
    )


def _require_the_planned_heights(
    scenario: Scenario, given: Scenario, tags: Mapping[str, float]
) -> None:
    """The PLC tells only of the source. A cycle's way and destination are the scenario's."""
    planned = first_landing(scenario)
    if (
        given.yard.container != scenario.yard.container
        or abs(tags["top_m"] - planned.top_m) > _SAME_HEIGHT_M
        or tags["neighbours_top_m"] > planned.neighbours_top_m + _SAME_HEIGHT_M
    ):
        raise MachineError(
            f"the PLC's job is a {given.yard.container} box {tags['top_m']:.2f} m high, beside"
            f" {tags['neighbours_top_m']:.2f} m, but the scenario has a {scenario.yard.container}"
            f" box {planned.top_m:.2f} m high, beside {planned.neighbours_top_m:.2f} m; a cycle"
            " travels by the scenario's stacks, so correct its yard"
        )


def _with_the_plcs_container(scenario: Scenario, tags: Mapping[str, float]) -> Scenario:
    container = _BY_LENGTH_FT.get(tags["length_ft"])
    if container == "40ft" and scenario.yard.container == "40ft-hc":
        container = "40ft-hc"
    if not (
        container
        and _TOPS_M[0] <= tags["top_m"] <= _TOPS_M[1]
        and 0 <= tags["neighbours_top_m"] <= _TOPS_M[1]
        and 1000 <= tags["gross_kg"] <= 40_000
    ):
        given = ", ".join(f"{name} {value:g}" for name, value in tags.items())
        raise MachineError(f"the PLC's job is no container: {given}; check its tags, or say --here")
    size = SIZES[container]
    keys = {
        "container": container,
        "tier": min(max(round(tags["top_m"] / size.height_m), 1), 6),
        "cargo_kg": min(max(tags["gross_kg"] - size.tare_kg, 0.0), 32_000.0),
    }
    planned = scenario.model_copy(update={"yard": scenario.yard.model_copy(update=keys)})
    return _with_the_plcs_neighbours(planned, tags["neighbours_top_m"])


def _with_the_plcs_neighbours(scenario: Scenario, top_m: float) -> Scenario:
    """They hide ground from the zone cameras. Open ground in the plan stays open, and watched."""
    yard, own_tiers = (
        stated_block(scenario),
        scenario.yard.neighbour_tiers or (scenario.yard.tier,) * 2,
    )
    tiers = min(math.ceil(top_m / yard.size.height_m - _TIER_TOLERANCE), 6)  # a part hides as much
    planned = round(yard.neighbours_top_m / yard.size.height_m)
    if tiers == planned:
        return scenario
    if tiers > planned and not any(own_tiers):
        raise MachineError(
            f"the PLC has a stack of {top_m:g} m beside the job, and the scenario's yard has none;"
            " correct yard.neighbour_tiers"
        )
    sides = (tiers if own and tiers > planned else min(own, tiers) for own in own_tiers)
    beside = {"neighbour_tiers": tuple(sides)}
    return scenario.model_copy(update={"yard": scenario.yard.model_copy(update=beside)})


def _starting_from(scenario: Scenario, mission: Mission, rope_m: float) -> Scenario:
    """So that the twin's spreader starts where the real hoist has it."""
    nominal = nominal_config(scenario, mission)
    height_m = _height_m(nominal, rope_m)
    rope_m = _height_m(nominal, 0.0) - height_m
    if not (3 <= rope_m <= 60 and TWISTLOCK_REACH_M < height_m <= 20):
        raise MachineError(
            f"the hoist reads {rope_m:.2f} m of rope, {height_m:.2f} m above the container, where"
            " the simulated parts cannot start; move it, or set its zero_m"
        )
    return scenario.model_copy(
        update={
            "crane": scenario.crane.model_copy(update={"rope_length_m": rope_m}),
            "start": scenario.start.model_copy(update={"height_m": height_m}),
        }
    )
