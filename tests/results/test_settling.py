"""What happens to the load after its move, in the closed loop on the ideal sensor."""

import pytest

from cranelab.results.recording import Recording
from cranelab.runtime import Simulation, run
from cranelab.runtime.replay import replay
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


def test_a_load_that_settles_adds_nothing_to_the_run_and_a_fault_in_that_time_tests_nothing(calm):
    late = f"faults=[{{kind: camera_cover, at_s: {calm.duration_s + 2}}}]"
    result = result_of(*EMPTY_BOX, "weather.wind_mps=1", late)
    assert (result.outcome, result.duration_s) == ("landed", result.metrics["pick_time_s"])
    assert [check.value for check in result.checks if not check.passed] == ["never started"]


def test_a_collision_after_the_move_is_recorded_and_replays(tmp_path):
    keys = ["perception={holes: ideal, people: ideal}", *EMPTY_BOX, gust(16, 6)]
    result, _ = run("pick", keys, out=tmp_path, report=False)
    tick, truth = list(Recording(tmp_path / "run.mcap"))[-1]
    assert (tick.now_s, truth.time_s) == pytest.approx((result.duration_s,) * 2)
    assert (result.outcome, truth.touches[0].by_load) == ("collision", True)
    assert replay(tmp_path)[1] == []
