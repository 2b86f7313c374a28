"""Files as format 1 wrote them. Never write them again: every release must open these."""

import json
from pathlib import Path

import pytest

from cranelab.learning.images import read_image
from cranelab.learning.labels import load_labels
from cranelab.perception.holes.lbp_model import LbpModel
from cranelab.perception.people.detector import load_people_detector
from cranelab.perception.registry import load_detector
from cranelab.results.recording import Recording
from cranelab.results.result import Result
from cranelab.scenarios import load_scenario
from cranelab.scenarios.case import Case
from cranelab.scenarios.rig_loading import load_rig
from cranelab.studies.comparison.reading import read_runs
from cranelab.studies.suite.summary import Summary

STORED = Path(__file__).parent / "format-1"


def test_a_scenario_and_its_model():
    scenario = load_scenario(STORED / "scenario.yaml")
    assert (scenario.crane.rope_length_m, scenario.faults[0].camera) == (14, "spreader-b")
    assert LbpModel.load(Path(scenario.perception.model)).weights.shape == (12, 256)


def test_a_result():
    result = Result.model_validate_json((STORED / "result.json").read_bytes())
    assert (result.scenario.seed, result.metrics["attempts"], len(result.checks)) == (7, 0, 3)


def test_a_recording():
    ticks = [tick for tick, _ in Recording(STORED / "run.mcap")]
    assert len(ticks) == 26
    assert any(view.holes for tick in ticks for view in tick.observations)


def test_a_yolo_model():
    assert load_detector(STORED / "model.onnx").threshold == 0.868


def test_a_data_set():
    (image,) = load_labels(STORED / "dataset")
    assert image.scene
    assert image.conditions
    assert read_image(image.path).shape == (160, 160, 3)


def test_a_guarded_run_and_its_person_detector():
    folder = STORED / "guarded"
    result = Result.model_validate_json((folder / "result.json").read_bytes())
    then = ["errors=none", "perception.ideal={noise_mm: 0.3, noise_mm_per_m: 0.7, dropout: 0.03}"]
    assert result.scenario == load_scenario(folder / "scenario.yaml", then)
    tick, truth = list(Recording(folder / "run.mcap"))[-1]
    assert (tick.status.guard.state, len(truth.workers)) == ("danger", 1)
    assert load_people_detector(folder / "people.npz").threshold == pytest.approx(0.353, abs=1e-3)


def test_a_rig_and_a_shadow_run_on_it():
    folder = STORED / "rig"
    rig = load_rig(folder / "rig.yaml")
    result = Result.model_validate_json((folder / "result.json").read_bytes())
    assert (rig.by_axis["skew"].profile, result.outcome) == ("cia402", "open_loop")
    assert result.rig.mission.rig == rig
    ticks = [tick for tick, _ in Recording(folder / "run.mcap")]
    assert len(ticks) == result.rig.lateness.count
    assert any(view.holes for tick in ticks for view in tick.observations)


def test_an_emulators_rig_file_is_the_one_that_an_armed_run_stored():
    mission = Recording(STORED / "armed" / "run.mcap").mission
    assert (mission.armed, mission.rig) == (True, load_rig(STORED / "served" / "rig.yaml"))


def test_a_suites_results_and_its_cases():
    summary = Summary.model_validate_json((STORED / "suite" / "suite.json").read_bytes())
    assert [(case.id, case.runs) for case in summary.red] == [("windy", 3)]
    assert [seed for _, _, seed in read_runs(STORED / "suite")] == [1, 2, 3]
    drawn = json.loads((STORED / "suite" / "runs.jsonl").read_text().splitlines()[1])["drawn"]
    assert Case.load(STORED / "suite" / "windy.yaml").draws(2) == drawn
