import csv
import statistics
from xml.etree import ElementTree

import numpy as np
import pytest

from cranelab.core.errors import InputError
from cranelab.runtime import run
from cranelab.scenarios.case import Case
from cranelab.scenarios.draws import Distribution
from cranelab.studies.batch import varying
from cranelab.studies.batch.batch import Workers
from cranelab.studies.search.proposing import Proposer
from cranelab.studies.search.shrinking import shrunk
from cranelab.studies.search.study import search
from cranelab.studies.sweep.study import sweep

ONE = Workers(jobs=1)
# It passes if it starts at least 2 m up.
BRIEF = [
    "perception.holes=ideal",
    "timeout_s=0.1",
    "start={}",
    "expect={outcome: timeout, lowest_height_m: {min: 2}}",
]


def rows(folder):
    with (folder / "runs.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def test_a_grid_has_a_row_for_each_run_and_a_cell_for_each_point(tmp_path):
    vary = ["start.height_m=[3, 1.5]", "weather.wind_mps=[0, 4]", "name=['=1+1', <i>]"]
    swept = sweep("pick", vary, [*BRIEF, "seeds=2"], workers=ONE, out=tmp_path / "o")
    table = rows(swept.folder)
    assert list(table[0])[:5] == ["start.height_m", "weather.wind_mps", "name", "seed", "outcome"]
    assert [row["passed"] for row in table] == ["true"] * 8 + ["false"] * 8
    assert [(row["name"], row["seed"]) for row in table[:3]] == [
        ("'=1+1", "1"),
        ("'=1+1", "2"),
        ("<i>", "1"),
    ]
    texts = [one.text for one in ElementTree.parse(swept.folder / "envelope.svg").iter()]
    assert (texts.count("100%"), texts.count("0%")) == (4, 4)
    assert "<i>" not in (swept.folder / "index.html").read_text()
    log = (swept.folder / "run.log").read_text()
    assert (log.count(": passed, timeout: "), log.count(": failed, timeout: ")) == (8, 8)


def test_a_sobol_sample_fills_each_range_evenly(tmp_path):
    vary = ["weather.wind_mps=[0, 8]", "yard.tier=[1, 4]"]
    table = rows(sweep("pick", vary, BRIEF, sobol=8, workers=ONE, out=tmp_path / "o").folder)
    assert sorted(int(float(row["weather.wind_mps"])) for row in table) == list(range(8))
    assert sorted(row["yard.tier"] for row in table) == list("11223344")


@pytest.mark.parametrize(
    ("vary", "cause"),
    [
        ([f"{key}={list(range(99))}" for key in "abcdefgh"], "from 1 to 100000"),
        (["weather.wind=[1, 2]"], "did you mean 'wind_mps'"),
        (["weather.wind_mps=[1, 50]"], "less than or equal to 40"),
        (["weather.wind_mps=3"], r"KEY=\[A, B, C\]"),
        (["weather.wind_mps=[1]", "Weather.wind_mps=[2]"], "already varied"),
        (["weather.wind_mps=[1]", "weather=[{}]"], "already varied"),
    ],
)
def test_a_bad_sweep_is_refused_before_it_writes(tmp_path, vary, cause):
    with pytest.raises(InputError, match=cause):
        sweep("pick", vary, out=tmp_path / "o")
    assert not (tmp_path / "o").exists()


def test_two_whole_numbers_are_a_range_of_the_keys_own_kind():
    vary = ["yard.tier=[1, 4]", "weather.wind_mps=[0, 9]", "weather.light=[day, dusk]"]
    kinds = [span.kind for span in varying.ranges(Case.load("pick"), vary).values()]
    assert kinds == ["integer", "uniform", "choice"]


def test_a_search_finds_the_edge_and_writes_a_file_that_fails(tmp_path):
    vary = ["start.height_m=[1.9, 6]", "weather.wind_mps=[1, 5]"]
    [failure] = search("pick", vary, BRIEF, first=True, workers=ONE, out=tmp_path / "o").failures
    assert failure.record.varied == {"start.height_m": pytest.approx(2, abs=0.04)}
    result, _ = run(failure.file, out=tmp_path / "again", report=False)
    assert (result.passed, result.metrics) == (False, failure.record.metrics)


def test_a_search_holds_runs_to_an_outer_percentile_and_names_the_others(tmp_path):
    ranks = "{lowest_height_m: {p5: {min: 2}, p50: {min: 9}}}"
    keys = [*BRIEF, "expect.lowest_height_m=null", f"expect.percentiles={ranks}"]
    found = search("pick", ["start.height_m=[1.5, 1.9]"], keys, runs=1, workers=ONE, out=tmp_path)
    [failure] = found.failures
    assert [check.name for check in failure.record.failed_checks] == ["lowest_height_m"]
    assert found.unjudged == ["lowest_height_m p50"]


def test_the_margins_lead_to_a_small_failure_far_sooner_than_chance():
    radius = (0.01 * 3 / (4 * np.pi)) ** (1 / 3)  # a ball of 1%, which chance takes 69 runs to find

    def runs_to_find(seed):
        proposer = Proposer(dict.fromkeys("abc", Distribution("uniform", (0, 1))), seed)
        rng, count = np.random.default_rng(seed), 0
        while True:
            for shares in proposer.next_round():
                count += 1
                margin = np.linalg.norm([shares["a"] - 0.3, shares["b"] - 0.7, shares["c"] - 0.6])
                if margin < radius or count > 69:
                    return count
                proposer.tell(shares, {"a": margin - radius, "b": 9 + rng.random()}, failed=False)

    assert statistics.median(map(runs_to_find, range(15))) <= 23


def test_shrinking_keeps_only_the_keys_that_matter_and_finds_their_edge():
    nominal = {"a": 0.0, "b": 1, "c": "day", "d": 5.0}

    def first_failing(points):
        return next(
            (p for p in points if (nominal | p)["a"] > 6.5 and (nominal | p)["b"] >= 3), None
        )

    least = shrunk({"a": 11.0, "b": 6, "c": "night", "d": 9.0}, nominal, first_failing)
    assert least == {"a": pytest.approx(6.6, abs=0.1), "b": 3}
