import json

import pytest

from cranelab.core.errors import InputError
from cranelab.studies.batch.batch import Workers
from cranelab.studies.batch.journal import Journal
from cranelab.studies.suite.running import run_suite
from tests.studies.batch.users import law, project


def records(folder):
    return [json.loads(line) for line in (folder / "runs.jsonl").read_text().splitlines()]


def test_a_run_that_crashes_exits_or_hangs_fails_alone_and_says_where(tmp_path):
    suite = project(
        tmp_path, a=law("segfault"), b="seeds: 3", c=law("exit"), d=law("hang"), e="seeds: 3"
    )
    workers = Workers(jobs=2, patience_s=6)
    summary, _ = run_suite([suite], workers=workers, out=tmp_path / "out")
    assert [case.status for case in summary.cases] == [
        "error",
        "passed",
        "error",
        "error",
        "passed",
    ]
    segfault, exited, hung = (case.suspects[0] for case in summary.red)
    assert (segfault.outcome, exited.outcome, hung.outcome) == ("crashed", "crashed", "hung")
    assert "signal 11" in segfault.reason
    assert "status 0" in exited.reason
    assert all('laws.py", line' in one.reason for one in (segfault, hung))


def test_results_do_not_depend_on_the_jobs_even_if_a_users_code_remembers_and_is_random(tmp_path):
    wind = "seeds: 4\nweather: {wind_mps: {uniform: [1, 9]}}"
    suite = project(tmp_path, a=f"seeds: 4\n{law('tell')}", b=wind)
    one, three = (
        run_suite([suite], workers=Workers(jobs=jobs), out=tmp_path / str(jobs), videos=0).folder
        for jobs in (1, 3)
    )
    assert (one / "runs.jsonl").read_bytes() == (three / "runs.jsonl").read_bytes()
    assert len({record["reason"] for record in records(one)[:4]}) == 4


def test_an_interrupted_suite_goes_on_and_flies_again_only_what_was_left_or_changed(
    tmp_path, monkeypatch
):
    suite = project(tmp_path, a="seeds: 3", b=f"seeds: 3\n{law('nothing')}", c="seeds: 3")
    out, added, add = tmp_path / "out", [], Journal.add

    def counted(journal, key, done):
        if len(added) == 7:
            added.append(None)
            raise KeyboardInterrupt
        add(journal, key, done)
        added.append((done.record.case, done.record.seed))

    monkeypatch.setattr(Journal, "add", counted)
    (junit := tmp_path / "junit.xml").write_text("<testsuites/>")
    with pytest.raises(KeyboardInterrupt, match="--out"):
        run_suite([suite], workers=Workers(jobs=1), out=out, junit=junit)
    assert not junit.exists()
    kept = {one for one in added[:7] if one[0] != "b"}
    with (out / "unfinished.jsonl").open("a") as journal:
        journal.write('{"key": "cut sho')
    (suite / "memory.py").write_text("calls = []  # changed\n")
    assert run_suite([suite], workers=Workers(jobs=1), out=out).summary.passed
    everything = [(case, seed) for case in "abc" for seed in (1, 2, 3)]
    assert sorted(added[8:]) == [one for one in everything if one not in kept]
    assert [(record["case"], record["seed"]) for record in records(out)] == everything
    with pytest.raises(InputError, match="not empty"):
        run_suite([suite], out=out, junit=out / "junit.xml")
    assert (out / "junit.xml").exists()


def test_a_module_on_the_path_forgets_with_its_helpers(tmp_path, monkeypatch):
    suite = project(tmp_path, a="seeds: 2\ncontroller: {kind: 'laws:Law', params: {does: tell}}")
    monkeypatch.syspath_prepend(suite)
    out = run_suite([suite], workers=Workers(jobs=1), out=tmp_path / "out", videos=0).folder
    assert ["RuntimeError: 1 " in record["reason"] for record in records(out)] == [True, True]


def test_two_batches_cannot_share_a_folder(tmp_path):
    first = Journal(tmp_path / "out", "suite")
    with pytest.raises(InputError, match="another cranelab"):
        Journal(tmp_path / "out", "suite")
    first.close(finished=False)
