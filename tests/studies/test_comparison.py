import numpy as np
import pytest
from typer.testing import CliRunner

from cranelab.cli.main import app
from cranelab.studies.batch.job import Record
from cranelab.studies.comparison.statistics import Strictness, compare_runs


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


def test_a_comparison_that_could_not_fail_is_an_error(tmp_path):
    write(tmp_path / "a", range(20))
    write(tmp_path / "b", range(20), first_seed=15)
    code, said = status(tmp_path)
    assert (code, "they share 5 runs" in said) == (2, True)
    (tmp_path / "b" / "runs.jsonl").write_text('{"format": 2}')
    code, said = status(tmp_path)
    assert (code, "runs.jsonl:1: " in said) == (2, True)
