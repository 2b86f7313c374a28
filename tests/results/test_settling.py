"""What happens to the load after its move, in the closed loop on the ideal sensor."""

import math

import pytest

from cranelab.runtime import Simulation
from cranelab.scenarios import load_scenario

EMPTY_BOX = ("yard.cargo_kg=0", "weather.wind_from_deg=90")


def result_of(*overrides):
    scenario = load_scenario(
        "pick", ["perception.holes=ideal", "start={height_m: 1.5}", *overrides]
    )
    with Simulation(scenario) as simulation:
        while not simulation.finished:
            simulation.step()
        return simulation.result()


def gust(peak_mps, for_s):
    return f"faults=[{{kind: gust, peak_mps: {peak_mps}, for_s: {for_s}, at_phase: lift}}]"


@pytest.fixture(scope="module")
def calm():
    return result_of(*EMPTY_BOX)


def test_in_still_air_the_run_ends_with_its_move(calm):
    assert (calm.passed, calm.duration_s) == (True, calm.metrics["pick_time_s"])


@pytest.mark.parametrize(("peak_mps", "for_s"), [(16, 6), (25, 50)])
def test_a_box_that_is_blown_into_the_next_row_after_the_lift_collides(calm, peak_mps, for_s):
    just_in_time = f"timeout_s={calm.duration_s + 0.1}"
    result = result_of(*EMPTY_BOX, gust(peak_mps, for_s), just_in_time)
    assert (result.outcome, "after the move" in result.reason) == ("collision", True)


@pytest.mark.parametrize(("task", "phase"), [("pick", "lock"), ("stack", "unlock")])
def test_a_move_is_not_done_because_a_drifting_encoder_says_so(task, phase):
    drift = f"faults=[{{kind: encoder_drift, axis: hoist, drift_mps: -0.5, at_phase: {phase}}}]"
    result = result_of(f"task={task}", "timeout_s=60", "expect={}", drift)
    assert (result.passed, "reported the move done" in result.reason) == (False, True)


def test_in_a_light_wind_it_is_watched_for_a_swing_and_its_figures_are_the_moves(calm):
    late = f"faults=[{{kind: camera_cover, at_s: {calm.duration_s + 2}}}]"
    result = result_of(*EMPTY_BOX, "weather.wind_mps=1", late)
    swing_s = 2 * math.pi * math.sqrt(12 / 9.81)
    assert swing_s < result.duration_s - result.metrics["pick_time_s"] < 3 * swing_s
    assert result.outcome == "landed"
    assert [check.value for check in result.checks if not check.passed] == ["never started"]
