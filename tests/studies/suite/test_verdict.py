import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from cranelab.core.errors import InputError
from cranelab.results.result import PICKED, equals, within
from cranelab.scenarios.expect import Bounds
from cranelab.studies.batch.job import JobResult, Record
from cranelab.studies.suite.collecting import Selection, collect
from cranelab.studies.suite.rates import interval, percentile
from cranelab.studies.suite.verdict import judge_case


def run(seed, outcome="landed", error_mm=5.0, **bounded):
    """`bounded` gives each further metric's value and its greatest allowed."""
    metrics = {"corner_error_mm": error_mm if outcome in ("landed", "missed") else None}
    checks = [
        equals("outcome", outcome, "landed"),
        equals(PICKED, "done" if outcome == "landed" else "not done", "done"),
    ]
    for name, (value, most) in bounded.items():
        checks += within(name, value, Bounds(max=most))
    passed = all(check.passed for check in checks)
    fields = {"passed": passed, "metrics": metrics, "checks": checks}
    return JobResult(
        record=Record(case="a", seed=seed, varied={}, outcome=outcome, reason="", **fields)
    )


def judged(expect, runs):
    [entry] = collect(["pick"], [f"seeds={len(runs)}", f"expect={expect}"], Selection()).entries
    return judge_case(entry, runs, "mesa")


def mixed(landed, **others):
    outcomes = ["landed"] * landed + [name for name, n in others.items() for _ in range(n)]
    return [run(seed, outcome) for seed, outcome in enumerate(outcomes)]


@pytest.mark.parametrize(
    ("rates", "runs", "status"),
    [
        ("{}", mixed(39, held=1), "failed"),
        ("{landed: {min: 95%}}", mixed(38, held=2), "passed"),
        ("{landed: {min: 95%}}", mixed(37, held=3), "failed"),
        ("{landed: {min: 95%}}", mixed(39, collision=1), "failed"),
        ("{passed: {min: 50%}}", mixed(39, collision=1), "failed"),
        ("{collision: {max: 3%}}", mixed(39, collision=1), "passed"),
        ("{collision: {max: 0}}", mixed(0, held=40), "failed"),
        ("{landed or held: {min: 100%}}", mixed(10, held=30), "passed"),
        ("{landed or held: {min: 100%}}", mixed(10, held=29, missed=1), "failed"),
        ("{landed: {min: 90%, confidence: 95%}}", mixed(40), "passed"),
        ("{landed: {min: 90%, confidence: 95%}}", mixed(39, held=1), "failed"),
    ],
)
def test_a_rate_is_judged_on_the_count_and_never_hides_a_collision(rates, runs, status):
    assert judged(f"{{rates: {rates}}}", runs).status == status


@pytest.mark.parametrize(
    ("rates", "mishaps", "status"),
    [
        ("missed: {max: 0%}", ["missed", "fault"], "failed"),
        ("fault: {max: 0%}", ["missed", "fault"], "failed"),
        ("missed: {max: 0%}, collision: {max: 50%}", ["collision", "missed"], "failed"),
        ("missed: {max: 0%}, collision: {max: 50%}", ["collision"], "passed"),
        ("landed or fault: {min: 100%}", ["missed", "fault"], "failed"),
    ],
)
def test_a_mishap_counts_whatever_follows_it(rates, mishaps, status):
    bad = run(9, mishaps[0])
    bad.record.mishaps = mishaps
    verdict = judged(f"{{rates: {{landed: {{min: 60%}}, {rates}}}}}", [*mixed(9), bad])
    assert verdict.status == status


def test_a_rate_of_landings_excuses_no_other_check():
    runs = [*mixed(39), run(39, "held", missed_intrusions=(1, 0))]
    verdict = judged("{rates: {landed: {min: 90%}}}", runs)
    assert (verdict.status, [one.seed for one in verdict.suspects]) == ("failed", [39])


def test_a_confidence_that_no_result_could_reach_is_refused_with_the_seeds_it_takes():
    with pytest.raises(InputError, match="it takes 72 seeds"):
        judged("{rates: {landed: {min: 95%, confidence: 95%}}}", mixed(40))
    assert interval(72, 72)[0] > 0.95 > interval(71, 71)[0]


def test_a_percentile_that_fails_points_to_the_worst_runs():
    runs = [run(seed, error_mm=float(seed)) for seed in range(1, 21)]
    assert judged("{percentiles: {corner_error_mm: {p95: {max: 19}}}}", runs).status == "passed"
    verdict = judged("{percentiles: {corner_error_mm: {p95: {max: 18.9}}}}", runs)
    assert (verdict.status, [one.seed for one in verdict.suspects]) == ("failed", [20, 19, 18])


def test_what_no_run_could_evaluate_is_an_error():
    assert judged("{percentiles: {across_mm: {p50: {max: 9}}}}", mixed(3)).status == "error"
    held = [run(seed, "held", time_s=(None, 30)) for seed in range(3)]
    assert judged("{rates: {held: {min: 100%}}}", held).status == "error"


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(1, 500), st.floats(0, 1))
def test_the_interval_is_scipys_exact_one(total, share):
    count = round(share * total)
    assert interval(count, total) == pytest.approx(
        binomtest(count, total).proportion_ci(), abs=1e-7
    )


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.floats(0, 99), min_size=1, max_size=50), st.sampled_from([0, 25, 50, 75, 100]))
def test_the_percentile_is_numpys_nearest_rank(values, rank):
    assert percentile(values, f"p{rank}") == np.percentile(values, rank, method="inverted_cdf")


def test_a_landing_that_was_not_finished_counts_against_the_rate():
    late = run(9)
    late.record.checks[1], late.record.passed = equals(PICKED, "not done", "done"), False
    assert judged("{rates: {landed: {min: 90%}}}", [*mixed(9), late]).status == "passed"
    assert judged("{rates: {landed: {min: 91%}}}", [*mixed(9), late]).status == "failed"


def test_a_failed_rate_is_the_first_line_of_its_case():
    verdict = judged("{rates: {landed: {min: 95%}}}", mixed(1, held=3))
    assert [(one.name, one.passed) for one in verdict.failures_first] == [
        ("landed", False),
        ("runs", True),
    ]
    assert verdict.explanation().index("FAILED landed") < verdict.explanation().index("ok ")
