import json

import pytest
from pydantic import ValidationError

from cranelab.results.result import Result, _version
from cranelab.runtime import Simulation
from cranelab.scenarios import load_scenario


def held(*overrides):
    """One second with both lenses covered: no attempts, and no touchdown."""
    blind = ["perception.holes=ideal", "timeout_s=1", "faults=[{kind: camera_cover}]"]
    scenario = load_scenario("pick", [*blind, "expect={outcome: held}", *overrides])
    with Simulation(scenario) as simulation:
        while not simulation.finished:
            simulation.step()
        return simulation.result()


def failures(result):
    assert result.passed == all(check.passed for check in result.checks)
    return [(check.name, check.value) for check in result.checks if not check.passed]


def test_a_run_passes_on_the_outcome_that_was_expected_and_no_other():
    assert failures(held()) == []
    assert failures(held("expect.outcome=landed")) == [
        ("outcome", "held"),
        ("lock and lift", "not done"),
    ]


@pytest.mark.parametrize(
    ("bound", "margin", "passed"),
    [("max: 2", 2, True), ("max: 0", 0, True), ("max: -1", -1, False), ("min: 3", -3, False)],
)
def test_a_margin_is_positive_inside_the_limit(bound, margin, passed):
    result = held(f"expect.attempts={{{bound}}}")
    (check,) = (check for check in result.checks if check.name == "attempts")
    assert (check.margin, check.passed, result.passed) == (margin, passed, passed)


@pytest.mark.parametrize("bound", ["max: 1000", "min: 0"])
def test_a_check_on_a_null_metric_fails(bound):
    assert failures(held(f"expect.time_s={{{bound}}}")) == [("time_s", None)]


@pytest.mark.parametrize("when", ["at_s: 50", "at_phase: land"])
def test_a_fault_that_never_started_fails_the_run(when):
    result = held(f"faults=[{{kind: camera_freeze, {when}}}, {{kind: camera_cover}}]")
    assert failures(result) == [("faults.0 (camera_freeze on spreader)", "never started")]
    assert list(result.faults_began()) == [(result.scenario.faults[1], 0.0)]


def test_a_run_that_was_left_early_does_not_pass():
    scenario = load_scenario("pick", ["perception.holes=ideal", "expect={outcome: timeout}"])
    with Simulation(scenario) as simulation:
        simulation.step()
        assert failures(simulation.result()) == [("run", "unfinished")]


def test_a_stored_result_has_a_format_and_reads_back():
    result = held("controller=pid")
    stored = json.loads(result.model_dump_json())
    assert stored["format"] == 2
    assert Result.model_validate_json(json.dumps(stored)) == result
    with pytest.raises(ValidationError, match="result format 3 is from a newer release"):
        Result.model_validate_json(json.dumps(stored | {"format": 3}))


def test_a_package_under_another_name_does_not_cost_the_result():
    assert _version("not-an-installed-package") == "unknown"


def test_pinning_the_drawn_values_repeats_the_run():
    def simulated(*overrides):
        keys = ["perception.holes=ideal", "weather.wind_mps=8", "timeout_s=0.5", *overrides]
        with Simulation(load_scenario("pick", keys, seed=5)) as simulation:
            while not simulation.finished:
                simulation.step()
            return simulation.result(), simulation.truth

    result, truth = simulated("workers=[{}]", "perception.people=none")
    by_camera = {key: value for key, value in result.drawn.items() if isinstance(value, dict)}
    assert list(by_camera["errors.focal_percent"]) == ["spreader-a", "spreader-b"]
    assert {"errors.height_mm", "weather.wind_from_deg", "workers.0.path_m"} <= result.drawn.keys()
    pins = [f"{key}={value}" for key, value in result.drawn.items() if key not in by_camera]
    again, same_truth = simulated("workers=[{}]", "perception.people=none", *pins)
    assert (same_truth, again.drawn) == (truth, by_camera)
    assert Result.model_validate_json(result.model_dump_json()).drawn == result.drawn
