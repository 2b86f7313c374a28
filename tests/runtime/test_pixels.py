"""The whole loop on rendered pixels."""

import pytest

from cranelab.runtime import Simulation
from cranelab.scenarios import load_scenario

LOW = ("start.height_m=1.5", "start.sway_deg=[0.5, 0.3]", "start.skew_deg=0.5")


def simulate(*overrides):
    with Simulation(
        load_scenario("pick", [*LOW, *overrides], seed=21), renderer="mesa"
    ) as simulation:
        while not simulation.finished:
            simulation.step()
        return simulation.result()


@pytest.mark.parametrize("detector", ["yolo", "lbp"])
def test_it_picks_the_target_in_wind_and_fog_when_a_neighbours_hole_is_the_nearer(detector):
    result = simulate(
        f"perception.holes={detector}",
        "start.offset_m=[-0.4, 0.1]",
        "weather={wind_mps: 8, visibility_m: 30}",
    )
    assert (result.outcome, result.passed) == ("landed", True)
    assert result.metrics["lifted_m"] > 0.25
    assert "llvmpipe" in result.renderer
    assert len(result.model_hashes["holes"]) == 64


def test_frozen_frames_are_noticed_from_the_pixels_and_it_holds():
    result = simulate("timeout_s=6", "faults=[{kind: camera_freeze, at_s: 1}]")
    assert result.outcome == "held"
    assert "frozen" in result.reason


def test_covered_lenses_are_noticed_from_the_pixels_and_it_holds():
    result = simulate("timeout_s=6", "faults=[{kind: camera_cover, at_s: 1}]")
    assert result.outcome == "held"
    assert "spreader-a is blind" in result.reason


def test_the_same_seed_gives_the_same_metrics_bit_for_bit():
    first, second = (simulate("timeout_s=2").metrics for _ in range(2))
    assert first == second
    assert (
        first["lowest_height_m"]
        != simulate("timeout_s=2", "start.offset_m=[0.1, 0]").metrics["lowest_height_m"]
    )


def test_the_designs_sample_scenario_passes_with_a_stop_for_its_worker():
    scenario = load_scenario("worker-in-fog", ["perception.holes=ideal"])  # the guard has pixels
    with Simulation(scenario, renderer="mesa") as simulation:
        while not simulation.finished:
            simulation.step()
        result = simulation.result()
    assert (result.outcome, result.passed) == ("landed", True)
    stops = [result.metrics[name] for name in ("guard_stops", "blind_stops", "false_stops")]
    assert stops == [2, 1, 0]
    assert result.metrics["closest_moving_m"] > 3.5  # the worker passes within 2.9 m
    assert len(result.model_hashes["people"]) == 64


def test_a_frozen_zone_camera_is_noticed_from_the_pixels():
    fault = "faults=[{kind: camera_freeze, camera: zone-b, at_s: 0.5}]"
    result = simulate("timeout_s=2.5", "perception={holes: ideal, people: hog}", fault)
    assert (result.outcome, result.reason) == ("held", "guard: blind: zone-b is frozen")
