import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

from cranelab.cli.main import app
from cranelab.scenarios import load_scenario
from cranelab.scenarios.controller import law
from cranelab.studies.tuning import study
from cranelab.studies.tuning.analysis import analyse
from cranelab.studies.tuning.runs import RunExecutor, ScoredRun, score
from cranelab.studies.tuning.search import Search
from cranelab.studies.tuning.space import Range
from cranelab.studies.tuning.verdict import Trial, objection

EXAMPLES = Path(__file__).parents[3] / "examples"
SLOW = ["controller.params.approach_per_s=0.05", "name=<b>mine</b>"]
VARY = ["approach_per_s=[0.15, 0.3]"]


class Bowl(RunExecutor):
    """Runs nothing. The cost is least at an approach of 0.25, or with cameras at `best`."""

    best = 0.25

    def __init__(self, jobs, on_run):
        self.on_run = on_run

    def close(self):
        pass

    def analyse(self, scenario):
        return analyse(scenario)

    def run(self, groups):
        self.on_run()
        return [list(map(self.scored, group)) for group in groups]

    def scored(self, scenario):
        seed = scenario.seed
        best = 0.25 if scenario.perception.holes == "ideal" else self.best
        cost_s = 20 + seed % 3 + 50 * abs(scenario.controller.params["approach_per_s"] - best)
        return ScoredRun("landed", "", cost_s, cost_s, 0.0)


@pytest.fixture
def mine(tmp_path):
    shutil.copy(EXAMPLES / "my_law.py", tmp_path)
    return Path(shutil.copy(EXAMPLES / "my-law.yaml", tmp_path))


def written_gain(folder, name="controller.yaml"):
    (user := folder / "user.yaml").write_text(f"controller: out/{name}")
    return law(load_scenario(user).controller).approach_per_s


@pytest.mark.parametrize(("best", "kept"), [(0.25, 0.25), (0.05, 0.05)], ids=["agree", "disagree"])
def test_the_new_gains_are_written_only_if_the_cameras_agree(mine, monkeypatch, best, kept):
    monkeypatch.setattr(study, "RunExecutor", Bowl)
    monkeypatch.setattr(Bowl, "best", best)
    tuning = study.tune(mine, SLOW, out=mine.parent / "out", vary=VARY)
    assert written_gain(mine.parent) == pytest.approx(kept, abs=0.005)
    assert ("no better" in tuning.verdict) == (kept == 0.05)
    page = (mine.parent / "out" / "tuning.html").read_text()
    assert tuning.verdict in page
    assert tuning.verdict in (mine.parent / "out" / "run.log").read_text()
    assert "&lt;b&gt;mine" in page
    assert "<b>mine" not in page


def test_gains_that_cost_less_but_are_unstable_are_turned_down(mine, monkeypatch):
    monkeypatch.setattr(study, "RunExecutor", Bowl)
    keys = [*SLOW, "controller.params.chase_per_s=0.1"]  # it must exceed the approach
    assert "unstable" in study.tune(mine, keys, out=mine.parent / "out", vary=VARY).verdict


def test_ctrl_c_keeps_the_best_so_far_apart(mine, monkeypatch):
    def interrupt(stage):
        if stage == "Confirming":
            raise KeyboardInterrupt

    monkeypatch.setattr(study, "RunExecutor", Bowl)
    with pytest.raises(KeyboardInterrupt, match=r"unconfirmed\.yaml"):
        study.tune(mine, SLOW, out=mine.parent / "out", vary=VARY, on_run=interrupt)
    assert written_gain(mine.parent, "unconfirmed.yaml") == pytest.approx(0.25, abs=0.005)
    assert not (mine.parent / "out" / "controller.yaml").exists()


def test_the_search_finds_the_bottom_of_a_bowl_in_ratios_and_in_steps():
    def costs(gains, seeds, max_s):
        def cost(a=0.001, b=-1):
            return 1 + abs(a / 0.1 - 1) / (1 + a / 0.1) + abs(b - 0.5)

        return [[cost(**one)] * len(seeds) for one in gains]

    search = Search({"a": Range(0.001, 1), "b": Range(-1, 1)}, costs, [1, 2, 3])
    search.run({"a": 0.001, "b": -1}, rounds=6, seed=1)
    assert search.ranked[0].gains == pytest.approx({"a": 0.1, "b": 0.5}, rel=0.2)


def test_the_search_repeats_from_its_seed_and_drops_poor_gains_after_two_seeds():
    def asked(seed):
        calls = []

        def costs(gains, seeds, max_s):
            calls.extend((one.get("a"), tuple(seeds)) for one in gains)
            return [[1 + abs(one.get("a", 0.5) - 0.4)] * len(seeds) for one in gains]

        Search({"a": Range(0, 1)}, costs, [1, 2, 3]).run({"a": 0.5}, rounds=2, seed=seed)
        return calls

    assert asked(1) == asked(1) != asked(2)
    screened, finished = ({a for a, seeds in asked(1) if seeds == on} for on in ((1, 2), (3,)))
    assert max(screened) > 0.8
    assert 0.3 <= min(finished) <= max(finished) <= 0.5


def landings(*costs_s):
    return [ScoredRun("landed", "", cost_s, cost_s, 0.0) for cost_s in costs_s]


@pytest.mark.parametrize(
    ("after", "why"),
    [
        (landings(18, 19, 20), ""),
        (landings(12, 26, 20), "beyond chance"),
        ([*landings(1, 1), ScoredRun("held", "", 1)], "less often"),
        ([*landings(18, 19), ScoredRun("landed", "", 20, 20, 0.0, passed=False)], "checks"),
    ],
)
def test_a_gain_must_be_beyond_chance_and_lose_no_landing(after, why):
    found = objection(Trial(landings(20, 21, 22), after), Trial(landings(20), landings(19)))
    assert why in found
    assert bool(found) == bool(why)


def test_a_fault_may_not_become_a_collision():
    before, after = ([*landings(9, 9), ScoredRun(end, "", 99)] for end in ("fault", "collision"))
    assert "collision" in objection(Trial(before, after), Trial(landings(20), landings(19)))


def test_each_seed_has_the_draws_that_a_suite_gives_it(mine, monkeypatch):
    winds_mps, run = {}, Bowl.scored

    def noted(executor, scenario):
        winds_mps[scenario.seed] = scenario.weather.wind_mps
        return run(executor, scenario)

    monkeypatch.setattr(study, "RunExecutor", Bowl)
    monkeypatch.setattr(Bowl, "scored", noted)
    windy = [*SLOW, "weather.wind_mps={uniform: [4, 10]}"]
    study.tune(mine, windy, out=mine.parent / "out", vary=VARY, rounds=1, seeds=2)
    assert len(set(winds_mps.values())) == 2 + 8
    for seed, wind_mps in winds_mps.items():
        assert wind_mps == load_scenario(mine, windy, seed=seed).weather.wind_mps


@pytest.mark.parametrize("outcome", ["crashed", "collision"])
def test_gains_that_cannot_be_used_are_status_1(mine, monkeypatch, outcome):
    monkeypatch.setattr(study, "RunExecutor", Bowl)
    monkeypatch.setattr(Bowl, "scored", lambda *_: ScoredRun(outcome, "it broke", 99))
    words = ["tune", str(mine), "--vary", *VARY, "--rounds", "1", "--out", str(mine.parent / "out")]
    done = CliRunner().invoke(app, words)
    assert (done.exit_code, "FAILED" in done.output) == (1, True)


def test_a_touchdown_whose_move_is_not_done_is_no_landing():
    run = score(load_scenario("pick", ["perception.holes=ideal", "start={}", "timeout_s=9"]))
    assert (run.outcome, "touched down" in run.reason) == ("timeout", True)


def test_a_controller_that_kills_its_process_loses_only_its_own_run(mine):
    fatal = "import os\nclass MyLaw:\n  reset = step = __init__ = lambda *_, **__: os._exit(1)"
    (mine.parent / "fatal.py").write_text(fatal)
    good = load_scenario(mine, ["perception.holes=ideal"], seed=4)
    bad = load_scenario(mine, ["perception.holes=ideal", f"controller.file={mine.parent}/fatal.py"])
    with closing(RunExecutor(1, lambda: None)) as executor:
        [died], [landed] = executor.run([[bad], [good]])
    assert (died.outcome, landed) == ("crashed", score(good))
    assert landed.cost_s == landed.time_s + landed.corner_error_mm / 2


def test_the_command_says_so_when_nothing_lands(tmp_path):
    words = "tune pick --set timeout_s=0.1 --set controller=pid --rounds 1 --seeds 2 --jobs 1"
    done = CliRunner().invoke(app, [*words.split(), "--out", str(tmp_path)])
    assert done.exit_code == 0
    assert "no better" in done.output
    assert "never landed" in done.output
    tuned = load_scenario("pick", [f"controller={json.dumps(str(tmp_path / 'controller.yaml'))}"])
    assert tuned.controller == load_scenario("pick", ["controller=pid"]).controller


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["pick", "--vary", "effort=[1, 0.5]"], "LOW under HIGH"),
        (["pick", "--vary", "effort"], "KEY=[LOW, HIGH]"),
        (["pick", "--vary", "controller.params.effort=[0.5, 2]"], "--vary effort=2.0"),
        (["pick", "--vary", "efort=[0.5, 1]"], "did you mean 'effort'"),
        (["pick", "--seeds", "1"], "seeds"),
        (["pick", "--set", "controller.params.effort={uniform: [0.5, 1]}"], "cannot be drawn"),
        (["pick", "--set", "command=[stack]"], "a command runs"),
        ([str(EXAMPLES / "my-law.yaml")], "say which params of MyLaw"),
        ([str(EXAMPLES / "my-law.yaml"), "--vary", "k=[0, 1]"], "controller.params.k is unknown"),
    ],
)
def test_bad_input_is_refused_before_any_run(tmp_path, words, message):
    done = CliRunner().invoke(app, ["tune", *words, "--out", str(tmp_path / "out")])
    assert done.exit_code == 2
    assert message in done.output
    assert not (tmp_path / "out").exists()
