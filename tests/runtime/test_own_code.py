"""Users' controllers and detectors, named in a scenario."""

from pathlib import Path

import pytest

from cranelab.core.errors import InputError
from cranelab.results.recording import Recording
from cranelab.results.result import Result
from cranelab.runtime import Simulation, run
from cranelab.runtime.replay import replay
from cranelab.scenarios import load_scenario
from cranelab.scenarios.controller import law

IDEAL = "perception.holes=ideal"
CONTROLLERS = """
from pathlib import Path
from the_module_beside import SIGN

Path(__file__).with_name("ran").touch()

class PID:
    def __init__(self, Kp, table=(), trouble=""):
        self.Kp, self.table, self.trouble = Kp, table, trouble
        if Kp < 0:
            raise ValueError("a negative gain")
    def reset(self, spec): pass
    def step(self, estimate, goal, applied, dt_s):
        if self.trouble == "raise":
            return self.deeper()
        if self.trouble == "exit":
            raise SystemExit("gave up")
        return [SIGN * self.Kp * error for error in estimate.error]
    def deeper(self):
        return 1 / 0

class Twins(PID):
    def __init__(self, Q=1, q=2): pass

class Idle: pass
"""
DETECTORS = """
import math
from cranelab.core.signals import Box, Detection
from cranelab.perception.registry import load_detector
from cranelab.perception.people.detector import load_people_detector

class Holes:
    def __init__(self, trouble=""):
        self.trouble, self.inner = trouble, load_detector("lbp", lenient=True)
    def detect(self, image, region):
        if self.trouble == "raise":
            raise KeyError("no such layer")
        if self.trouble == "nan":
            return [Detection(box=Box(math.nan, 0, 20, 20), score=1)]
        return self.inner.detect(image, region)

class People:
    def __init__(self):
        self.detect_all = load_people_detector("hog", threads=1).detect
    def detect(self, image, region):
        return self.detect_all(image, region)

class Scored(People):
    def __init__(self, score, declared=False):
        super().__init__()
        self.score, self.scores_are_probabilities = score, declared
    def detect(self, image, region):
        return [Detection(box=one.box, score=self.score) for one in self.detect_all(image, region)]
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "own.py").write_text(CONTROLLERS)
    (tmp_path / "the_module_beside.py").write_text("SIGN = -1")
    (tmp_path / "detectors.py").write_text(DETECTORS)
    (path := tmp_path / "mine.yaml").write_text(
        "start: {offset_m: [0.1, 0]}\ntimeout_s: 1.5\n"
        "controller: {kind: PID, file: own.py, params: {Kp: 0.1, table: [{at: 1}]}}"
    )
    return path


def simulate(scenario):
    with Simulation(scenario, renderer="mesa") as simulation:
        ticks = []
        while not simulation.finished:
            ticks.append(simulation.step())
        return simulation.result(), ticks


def test_the_example_lands():
    example = Path(__file__).parents[2] / "examples" / "my-law.yaml"
    assert simulate(load_scenario(example, [IDEAL]))[0].outcome == "landed"


def test_params_keep_the_constructors_spelling_and_can_be_set(file):
    scenario = load_scenario(file, ["controller.params.KP=0.3", "perception.people=ideal"])
    controller = law(scenario.controller)
    assert (type(controller).__name__, controller.Kp, controller.table) == ("PID", 0.3, [{"at": 1}])
    controller.table.clear()
    assert scenario.controller.params["table"] == [{"at": 1}]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("controller=antiswya", "did you mean 'antisway'"),
        ("controller=MyLaw", "needs a file"),
        (
            "controller.params.kq=1",
            r"own.py: PID: controller.params.kq is unknown; .*Kp, table",
        ),
        ("controller.params={}", "controller.params.Kp is missing"),
        ("controller.params.kp=-1", r"(?s)could not be made.*own.py.*a negative gain"),
        ("controller.params.kp=.nan", "should be finite"),
        ("controller.kind=Pid", "has no Pid; its classes are"),
        ("controller.kind=Idle", r"a class with reset\(\) and step\(\)"),
        ("controller.file=gone.py", "gone.py: no such file"),
        ("controller={kind: Twins, file: FOLDER/own.py, params: {q: 1}}", "could be Q or q"),
        ("controller=no_such_package.controllers:Mine", "No module named 'no_such_package'"),
        ("perception.holes=yollo", "did you mean 'yolo'"),
    ],
)
def test_a_mistake_is_bad_input_before_anything_is_written(file, override, message):
    override = override.replace("FOLDER", str(file.parent))
    with pytest.raises(InputError, match=message):
        run(file, [IDEAL, override], out=file.parent / "out")
    assert not (file.parent / "out").exists()


@pytest.mark.parametrize(
    ("trouble", "shown"), [("raise", "in deeper\n    return 1 / 0"), ("exit", "gave up")]
)
def test_a_controller_that_raises_ends_in_a_fault_with_its_own_traceback(file, trouble, shown):
    keys = [IDEAL, "timeout_s=9", f"controller.params.trouble={trouble}"]
    result, _ = simulate(load_scenario(file, keys))
    assert result.outcome == "fault"
    assert shown in result.reason
    assert 'own.py", line' in result.reason
    assert "steering.py" not in result.reason


def test_stored_runs_run_no_code_until_it_is_named_again(file):
    _, folder = run(file, [IDEAL], out=file.parent / "out", report=False)
    (ran := file.parent / "ran").unlink()
    stored = Result.model_validate_json((folder / "result.json").read_text())
    assert stored.scenario == Recording(folder / "run.mcap").scenario
    for overrides in ([], ["controller.params.kp=1"], ["controller.kind=PID"]):
        with pytest.raises(InputError, match=r"--set controller\.file="):
            replay(folder, overrides)
    assert replay(folder, ["controller=antisway"])[1]
    assert not ran.exists()
    assert replay(folder, [f"controller.file={file.parent / 'own.py'}"])[1] == []
    assert ran.exists()


def test_naming_a_file_is_no_consent_to_a_recorded_module(file, monkeypatch):
    (file.parent / "installed_controllers.py").write_text(CONTROLLERS)
    monkeypatch.syspath_prepend(file.parent)
    kind = "controller.kind=installed_controllers:PID"
    _, folder = run(file, [IDEAL, kind], out=file.parent / "out", report=False)
    with pytest.raises(InputError, match=kind):
        replay(folder, [f"controller.file={file.parent / 'own.py'}"])
    assert replay(folder, [kind])[1] == []


def seeing(file, *overrides):
    own = ["controller=antisway", f"perception.file={file.parent / 'detectors.py'}"]
    return simulate(load_scenario(file, [*own, *overrides]))


def test_their_hole_detector_feeds_the_loop(file):
    _, theirs = seeing(file, "timeout_s=0.8", "perception.holes=Holes")
    _, ours = seeing(file, "timeout_s=0.8", "perception.holes=lbp")
    assert theirs[-1].status.estimate is not None
    assert theirs == ours


@pytest.mark.parametrize(
    ("trouble", "shown"), [("raise", 'detectors.py", line'), ("nan", "not finite")]
)
def test_a_detector_that_fails_ends_in_a_fault(file, trouble, shown):
    result, ticks = seeing(file, "perception.holes=Holes", f"perception.params.trouble={trouble}")
    assert shown in ticks[-1].rig.fault
    assert (result.outcome, result.reason) == ("fault", ticks[-1].rig.fault)


def test_their_person_detector_places_a_worker_on_the_ground(file):
    keys = [IDEAL, "timeout_s=0.5", "start={}", "workers=[{path_m: [[2, 9]]}]"]
    _, ticks = seeing(file, *keys, "perception.people=People")
    seen = [one for tick in ticks for view in tick.observations for one in view.people]
    assert any(one.position_m == pytest.approx((2, 9, 0), abs=0.6) for one in seen)
    assert ticks[-1].status.guard.state == "danger"


def scored(file, params):
    keys = [IDEAL, "timeout_s=0.5", "start={}", "workers=[{path_m: [[2, 9]]}]"]
    return seeing(file, *keys, "perception.people=Scored", f"perception.people_params={params}")


@pytest.mark.parametrize(
    ("params", "recorded", "stops"),
    [
        ("{score: 0.2}", (0.2, 1.0), True),
        ("{score: 0.2, declared: true}", (0.2, 0.2), False),
        ("{score: 0.5, declared: true}", (0.5, 0.5), True),
    ],
)
def test_every_box_is_believed_unless_its_scores_are_declared_probabilities(
    file, params, recorded, stops
):
    _, ticks = scored(file, params)
    seen = [one for tick in ticks for view in tick.observations for one in view.people]
    assert {(one.score, one.probability) for one in seen} == {recorded}
    assert (ticks[-1].status.guard.state == "danger") == stops


def test_a_declared_probability_that_is_none_ends_in_a_fault(file):
    result, _ = scored(file, "{score: -3, declared: true}")
    assert result.outcome == "fault"
    assert "scores_are_probabilities, but gave a score of -3" in result.reason
