from itertools import combinations

import numpy as np
import pytest
from typer.testing import CliRunner

from cranelab.cli.main import app
from cranelab.core.errors import InputError
from cranelab.results.result import equals
from cranelab.scenarios.expect import Expect
from cranelab.studies.batch.job import RUN_ERRORS, Record
from cranelab.studies.comparison.measures import BY_HARM
from cranelab.studies.comparison.statistics import Strictness, compare, compare_runs


def build(rng, count=120, scale=1.0, landing=0.97):
    """Every run has noise of its own, which is the hardest case."""
    return {
        ("pick", "", seed): {
            "passed": rng.random() < landing,
            "collision": False,
            "corner_error_mm": scale * rng.rayleigh(4),
            "time_s": rng.normal(12, 1),
            "residual_sway_mm": rng.rayleigh(9),
        }
        for seed in range(count)
    }


def alarms(trials, **after):
    rng = np.random.default_rng(1)
    pairs = ((build(rng), build(rng, **after)) for _ in range(trials))
    return sum(compare_runs(*pair, Strictness()).worse for pair in pairs) / trials


def test_equal_builds_seldom_alarm_and_worse_ones_nearly_always():
    assert alarms(200) <= 0.05
    assert alarms(100, scale=1.3) >= 0.9
    assert alarms(20, landing=0.75) >= 0.9
    assert alarms(20, scale=0.5) <= 0.1


def write(folder, errors_mm, first_seed=0):
    folder.mkdir(parents=True)
    fields = {"case": "a", "varied": {}, "passed": True, "outcome": "landed", "reason": ""}
    lines = (
        Record(seed=seed, metrics={"corner_error_mm": error_mm}, **fields).model_dump_json()
        for seed, error_mm in enumerate(errors_mm, first_seed)
    )
    (folder / "runs.jsonl").write_text("\n".join(lines))


def status(tmp_path, *words):
    done = CliRunner().invoke(app, ["compare", str(tmp_path / "a"), str(tmp_path / "b"), *words])
    return done.exit_code, done.output


@pytest.mark.parametrize(("scale", "expected"), [(1, 0), (0.9, 0), (1.005, 0), (1.05, 1)])
def test_pairing_by_seed_shows_a_small_change_among_unlike_runs(tmp_path, scale, expected):
    errors_mm = np.linspace(1, 20, 20)
    write(tmp_path / "a", errors_mm)
    write(tmp_path / "b" / "shard-1", scale * errors_mm[10:], 10)
    write(tmp_path / "b" / "shard-2", scale * errors_mm[:10])
    assert status(tmp_path)[0] == expected


def test_one_wild_run_hides_nothing_and_lost_runs_are_no_pass(tmp_path):
    write(tmp_path / "a", [250, *[4] * 29])
    write(tmp_path / "b", [5.2] * 25)
    assert (status(tmp_path)[0], status(tmp_path, "--allow-missing")[0]) == (2, 1)
    crashed = (tmp_path / "a" / "runs.jsonl").read_text().replace("landed", "crashed", 1)
    (tmp_path / "b" / "runs.jsonl").write_text(crashed)
    assert status(tmp_path)[0] == 1


def runs_of(folder, outcomes, case="a", expected="landed", **metrics):
    """Adds a case to the folder. Each metric has a value for each run."""
    folder.mkdir(exist_ok=True)
    with (folder / "runs.jsonl").open("a") as file:
        for seed, outcome in enumerate(outcomes):
            record = Record(
                case=case,
                seed=None if outcome == "evaluated" else seed,
                varied={},
                passed=outcome in (expected, "evaluated"),
                outcome=outcome,
                reason="",
                metrics={name: values[seed] for name, values in metrics.items()},
                checks=[equals("outcome", outcome, expected)],
            )
            file.write(record.model_dump_json() + "\n")


LANDED = ["landed"] * 40


@pytest.mark.parametrize(("milder", "graver"), list(combinations(BY_HARM, 2)))
def test_outcomes_are_ranked_by_harm(tmp_path, milder, graver):
    runs_of(tmp_path / "a", [milder] * 8)
    runs_of(tmp_path / "b", [graver] * 8)
    assert (status(tmp_path)[0], status(tmp_path, "--allow-chance")[0]) == (1, 1)
    assert not compare(tmp_path / "b", tmp_path / "a").worse


def test_where_it_must_hold_a_landing_is_the_worse(tmp_path):
    runs_of(tmp_path / "a", ["timeout"] * 8, expected="held")
    runs_of(tmp_path / "b", ["landed"] * 8, expected="held")
    assert status(tmp_path)[0] == 1


@pytest.mark.parametrize("incident", ["collision", "missed", "intrusion"])
def test_one_more_incident_is_worse_unless_chance_is_allowed_for(tmp_path, incident):
    runs_of(tmp_path / "a", LANDED, missed_intrusions=[0] * 40)
    intrusions = [int(incident == "intrusion")] + [0] * 39
    outcomes = [incident.replace("intrusion", "landed"), *LANDED[1:]]
    runs_of(tmp_path / "b", outcomes, missed_intrusions=intrusions)
    assert (status(tmp_path)[0], status(tmp_path, "--allow-chance")[0]) == (1, 0)


def test_a_stored_fault_after_a_miss_was_a_miss_already(tmp_path):
    errors_mm = [41, *[4] * 39]
    runs_of(tmp_path / "a", ["fault", *LANDED[1:]], corner_error_mm=errors_mm)
    runs_of(tmp_path / "b", ["missed", *LANDED[1:]], corner_error_mm=errors_mm)
    assert status(tmp_path)[0] == 0


@pytest.mark.parametrize("outcome", [*RUN_ERRORS, "open_loop"])
def test_runs_with_no_verdict_are_no_pass_on_either_side(tmp_path, outcome):
    for side in "ab":
        runs_of(tmp_path / side, [outcome] * 8)
    assert status(tmp_path, "--allow-chance")[0] == 1
    runs_of(tmp_path / "c", LANDED[:8])
    with pytest.raises(InputError, match="share 0 runs"):
        compare(tmp_path / "a", tmp_path / "c")


def test_a_run_that_left_no_result_is_named(tmp_path):
    for side in "ab":
        runs_of(tmp_path / side, LANDED)
    (tmp_path / "b" / "killed").mkdir()
    (tmp_path / "b" / "killed" / "run.mcap").touch()
    code, said = status(tmp_path)
    assert (code, "killed: this run ended with no result.json" in said) == (2, True)


@pytest.mark.parametrize("metric", [*Expect.metric_names(), "one_of_a_later_release"])
def test_every_metric_is_compared_even_on_eight_seeds_among_noise(tmp_path, metric):
    rng = np.random.default_rng(2)
    noisy = [name for name in Expect.metric_names() if name != "missed_intrusions"]
    default = {name: rng.uniform(10, 20, 8) for name in [*noisy, metric]}
    higher_is_better = metric in ("closest_moving_m", "lifted_m", "lowest_height_m")
    for side, scale in (("a", 1), ("b", 1 / 3 if higher_is_better else 3)):
        now = {name: values * rng.uniform(0.9, 1.1, 8) for name, values in default.items()}
        runs_of(tmp_path / side, LANDED[:8], **now | {metric: scale * now[metric]})
    found = compare(tmp_path / "a", tmp_path / "b")
    assert [one.measure for one in found.differences if one.verdict == "worse"] == [metric]


@pytest.mark.parametrize(("count", "tripled"), [(5, 5), (7, 7), (8, 7), (40, 20)])
def test_a_tripled_time_shows_in_a_small_case_or_in_most_of_one(tmp_path, count, tripled):
    rng = np.random.default_rng(3)
    for side, scale in (("a", 1), ("b", 3)):
        times_s = rng.normal(14, 0.3, count) * np.where(np.arange(count) < tripled, scale, 1)
        runs_of(tmp_path / side, LANDED[:count], "this", pick_time_s=times_s)
        runs_of(tmp_path / side, LANDED, "other", pick_time_s=rng.normal(14, 0.3, 40))
    assert status(tmp_path)[0] == 1


def test_a_stored_replay_that_searched_no_frames_is_a_baseline_still(tmp_path):
    for side, moved_mm in (("a", 0.0), ("b", None)):
        runs_of(tmp_path / side, LANDED)
        runs_of(tmp_path / side, ["evaluated"], "replay", moved_mm=[moved_mm])
    assert status(tmp_path)[0] == 0


def test_landing_where_it_held_is_not_worse_for_going_lower(tmp_path):
    runs_of(tmp_path / "a", ["held"] * 20, lowest_height_m=[1] * 20, attempts=[0] * 20)
    runs_of(tmp_path / "b", LANDED[:20], lowest_height_m=[0] * 20, attempts=[1] * 20)
    assert status(tmp_path)[0] == 0


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["landed"], ["held"]),
        (["held"], ["fault"]),
        (LANDED[:8], ["held"] * 8),
        (LANDED[:8], ["fault"] * 5 + LANDED[:3]),
    ],
)
def test_one_case_that_breaks_shows_among_many(tmp_path, before, after):
    for side, outcomes in (("a", before), ("b", after)):
        runs_of(tmp_path / side, outcomes, "this")
        for other in range(20):
            runs_of(tmp_path / side, LANDED[:8], f"other-{other}")
    assert status(tmp_path)[0] == 1


@pytest.mark.parametrize(("ap50", "expected"), [(0.95, 0), (0.99, 0), (0.8, 1), (None, 1)])
def test_an_eval_is_compared_by_its_figures(tmp_path, ap50, expected):
    for side, value in (("a", 0.95), ("b", ap50)):
        runs_of(tmp_path / side, LANDED)
        runs_of(tmp_path / side, ["evaluated"], "holes", ap50=[value])
    assert status(tmp_path)[0] == expected


def test_cases_with_other_names_are_paired_or_the_message_says_how(tmp_path):
    runs_of(tmp_path / "a", LANDED, "base")
    runs_of(tmp_path / "b", ["held"] * 40, "heir")
    code, said = status(tmp_path)
    assert (code, "base of A with heir of B" in said) == (1, True)
    runs_of(tmp_path / "b", LANDED, "third")
    code, said = status(tmp_path)
    assert (code, "names differ: A has base, and B heir, third" in said) == (2, True)
    codes = [status(tmp_path, "--pair", f"base={name}")[0] for name in ("third", "heir", "hier")]
    assert codes == [0, 1, 2]


def test_a_comparison_that_could_not_fail_is_an_error(tmp_path):
    write(tmp_path / "a", range(20))
    write(tmp_path / "b", range(20), first_seed=15)
    code, said = status(tmp_path)
    assert (code, "they share 5 runs" in said) == (2, True)
    (tmp_path / "b" / "runs.jsonl").write_text('{"format": 2}')
    code, said = status(tmp_path)
    assert (code, "runs.jsonl:1: " in said) == (2, True)
