"""What the loader lets through, the plant must be able to run."""

import math

import pytest

from cranelab.core.errors import InputError
from cranelab.scenarios import load_scenario
from cranelab.scenarios.start import start_pose
from cranelab.sim.realise.crane import plant_spec
from tests.sim.plants import G, plant_of, run, touches


def test_ropes_at_the_stiffest_that_the_step_allows_stay_stable():
    overrides = ["yard.container=20ft", "crane.rope_length_m=3.5", "crane.rope_damping_ms=18"]
    with plant_of(**load_scenario("pick", overrides).model_dump()) as plant:
        run(plant, 15, payout_mps=-0.5)
        assert plant.hoist.position == pytest.approx(3, abs=0.002)
        assert plant.ropes.load_n == pytest.approx(12_000 * G, rel=0.01)


def test_the_lowest_start_that_loads_is_clear_of_the_target():
    with plant_of(**load_scenario("pick", ["start={height_m: 0.131}"]).model_dump()) as plant:
        assert not touches(run(plant, 1))


def test_the_strongest_wind_on_the_lightest_spreader_still_has_a_start():
    overrides = [
        "weather={wind_mps: 40, wind_from_deg: 225}",
        "crane={wind_area_m2: [60, 60], spreader_mass_kg: 6000}",
        "start.sway_deg=[10, 10]",
    ]
    scenario = load_scenario("pick", overrides)
    sheaves_m = (0, 0, plant_spec(scenario).trolley_height_m - 1.3)
    assert math.dist(start_pose(scenario).position_m, sheaves_m) == pytest.approx(12)


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("cameras.spreader.fov_deg=50", "too soon to land by"),
        ("faults=[{kind: camera_cover, for_s: 0.001}]", "between two frames"),
    ],
)
def test_what_could_never_land_or_never_be_noticed_is_refused(override, cause):
    with pytest.raises(InputError, match=cause):
        load_scenario("pick", [override])
