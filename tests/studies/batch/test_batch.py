import json
import sys

import pytest

from cranelab.core.errors import InputError
from cranelab.studies.batch.batch import Workers
from cranelab.studies.batch.file_bundle import FileBundle
from cranelab.studies.batch.journal import Journal
from cranelab.studies.suite.running import run_suite
from tests.studies.batch.users import controller, project


def records(folder):
    return [json.loads(line) for line in (folder / "runs.jsonl").read_text().splitlines()]


def test_a_run_that_crashes_exits_or_hangs_fails_alone_and_says_where(tmp_path):
    suite = project(
        tmp_path,
        a=controller("segfault"),
        b="seeds: 3",
        c=controller("exit"),
        d=controller("hang"),
        e="seeds: 3",
    )
    workers = Workers(jobs=2, stall_timeout_s=6)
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
    assert all('controllers.py", line' in one.reason for one in (segfault, hung))


def test_results_do_not_depend_on_the_jobs_even_if_a_users_code_remembers_and_is_random(tmp_path):
    wind = "seeds: 4\nweather: {wind_mps: {uniform: [1, 9]}}"
    suite = project(tmp_path, a=f"seeds: 4\n{controller('tell')}", b=wind)
    one, three = (
        run_suite([suite], workers=Workers(jobs=jobs), out=tmp_path / str(jobs), videos=0).folder
        for jobs in (1, 3)
    )
    assert (one / "runs.jsonl").read_bytes() == (three / "runs.jsonl").read_bytes()
    assert len({record["reason"] for record in records(one)[:4]}) == 4


def test_an_interrupted_suite_goes_on_and_runs_again_only_what_was_left_or_changed(
    tmp_path, monkeypatch
):
    suite = project(tmp_path, a="seeds: 3", b=f"seeds: 3\n{controller('nothing')}", c="seeds: 3")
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
    assert run_suite([suite], workers=Workers(jobs=1), out=out).summary.passed
    everything = [(case, seed) for case in "abc" for seed in (1, 2, 3)]
    assert sorted(added[8:]) == [one for one in everything if one not in kept]
    assert [(record["case"], record["seed"]) for record in records(out)] == everything
    interrupted, _, resumed = (out / "run.log").read_text().partition("ended by KeyboardInterrupt")
    assert ("verdict" in interrupted, "verdict" in resumed) == (False, True)
    with pytest.raises(InputError, match="not empty"):
        run_suite([suite], out=out, junit=out / "junit.xml")
    assert (out / "junit.xml").exists()


@pytest.mark.parametrize("broken", ["a module on the path", "a file that it opens", "the wind"])
def test_a_resumed_suite_does_not_pass_on_what_its_inputs_were(tmp_path, monkeypatch, broken):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    monkeypatch.syspath_prepend(elsewhere)
    gains, wind = elsewhere / "gain.txt", elsewhere / "wind.csv"
    keys = f"weather: {{wind_file: {wind}}}"
    if broken != "the wind":
        keys = controller("nothing", f", gains_file: {gains}")
    suite = project(tmp_path, a=keys)
    (memory := elsewhere / "memory.py").write_text((suite / "memory.py").read_text())
    (suite / "memory.py").unlink()
    gains.write_text("1")
    wind.write_text("time_s,wind_mps\n0,1\n5,1\n")

    def interrupt(stage, done, total, note):
        if done:
            raise KeyboardInterrupt

    options = {"workers": Workers(jobs=1), "out": tmp_path / "out", "videos": 0}
    with pytest.raises(KeyboardInterrupt):
        run_suite([suite], on_progress=interrupt, **options)
    assert '"passed": true' in (tmp_path / "out" / "unfinished.jsonl").read_text()
    if broken == "the wind":
        wind.write_text("time_s,wind_mps\n0,1\n0.5,9\n5,9\n")
    else:
        (gains if "file" in broken else memory).write_text("broken!")
    added, add = [], Journal.add
    monkeypatch.setattr(Journal, "add", lambda *run: added.append(add(*run)))
    passed = run_suite([suite], **options).summary.passed
    assert (len(added), passed) == (1, broken == "the wind")


def test_a_module_that_is_imported_from_the_path_forgets_and_travels(tmp_path, monkeypatch):
    suite = project(tmp_path, a=f"seeds: 2\n{controller('tell')}")
    (elsewhere := tmp_path / "elsewhere").mkdir()
    monkeypatch.syspath_prepend(elsewhere)
    monkeypatch.delitem(sys.modules, "memory", raising=False)
    (suite / "memory.py").rename(elsewhere / "memory.py")
    out = run_suite([suite], workers=Workers(jobs=1), out=tmp_path / "out", videos=0).folder
    assert ["RuntimeError: 1 " in record["reason"] for record in records(out)] == [True, True]
    bundle = FileBundle.of((str(suite / "controllers.py"),), ())
    assert (bundle.files[1:], bundle.import_folders) == ((elsewhere / "memory.py",), (elsewhere,))


def test_a_module_on_the_path_forgets_with_its_helpers(tmp_path, monkeypatch):
    suite = project(
        tmp_path, a="seeds: 2\ncontroller: {kind: 'controllers:Misbehaving', params: {does: tell}}"
    )
    monkeypatch.syspath_prepend(suite)
    out = run_suite([suite], workers=Workers(jobs=1), out=tmp_path / "out", videos=0).folder
    assert ["RuntimeError: 1 " in record["reason"] for record in records(out)] == [True, True]


def test_two_batches_cannot_share_a_folder(tmp_path):
    first = Journal(tmp_path / "out", "suite")
    with pytest.raises(InputError, match="another cranelab"):
        Journal(tmp_path / "out", "suite")
    first.close(finished=False)
