"""Whole moves in winds that the cameras alone would misjudge, and with sluggish hoists."""

import pytest

from cranelab.runtime import Simulation
from cranelab.scenarios import load_scenario


def run(*overrides, seed=1):
    with Simulation(
        load_scenario("pick", ["perception.holes=ideal", *overrides], seed=seed)
    ) as simulation:
        while not simulation.finished:
            simulation.step()
        return simulation.result()


def side_wind(speed_mps, turbulence):
    return f"weather={{wind_mps: {speed_mps}, wind_from_deg: 90, turbulence: {turbulence}}}"


@pytest.mark.parametrize(("rope_m", "wind_mps"), [(35, 20), (60, 15)])
def test_a_steady_wind_that_pushes_it_over_the_next_row_makes_it_hold(rope_m, wind_mps):
    result = run(
        f"crane.rope_length_m={rope_m}",
        "start.offset_m=[1, 0]",
        side_wind(wind_mps, 0),
        "yard.rows=3",
        "timeout_s=15",
    )
    assert (result.outcome, result.metrics["attempts"]) == ("held", 0)
    assert "next row" in result.reason


@pytest.mark.parametrize(
    ("wind_mps", "turbulence", "seed"), [(10, 0.19, 2), (14, 0.05, 1), (10, 0, 1)]
)
def test_an_empty_box_is_not_lifted_into_the_next_row(wind_mps, turbulence, seed):
    exposed = "yard={cargo_kg: 0, neighbour_tiers: [1, 2]}"
    result = run(exposed, side_wind(wind_mps, turbulence), "timeout_s=25", seed=seed)
    assert result.outcome == "held"
    assert "lifted container" in result.reason


def test_an_empty_box_is_lifted_where_the_windward_stack_shelters_it():
    assert run("yard.cargo_kg=0", side_wind(10, 0)).passed


@pytest.mark.parametrize(
    "yard", ["yard.cargo_kg=20000", "yard={cargo_kg: 0, neighbour_tiers: [1, 1]}"]
)
def test_a_heavy_box_or_one_that_stands_clear_is_lifted_in_the_same_wind(yard):
    assert run(yard, side_wind(10, 0)).passed


@pytest.mark.parametrize(
    "hoist", ["{accel_mps2: 2, jerk_mps3: 0.5}", "{jerk_mps3: 0.07}", "{lag_ms: 1000}"]
)
def test_a_sluggish_hoist_still_climbs_when_blind(hoist):
    result = run(
        "start.height_m=0.5",
        "faults=[{kind: camera_cover}]",
        f"crane.hoist={hoist}",
        "timeout_s=15",
    )
    assert result.outcome == "held"
