"""Every value in a format-1 run is still there, under its name, once it has been migrated."""

import csv
import json
from pathlib import Path

import pytest
from mcap.reader import make_reader

from cranelab.results.export import export
from cranelab.results.recording import Recorder, Recording
from cranelab.results.report.page import report_html
from cranelab.results.result import Result
from cranelab.studies.batch.job import Record
from cranelab.studies.suite.summary import Summary

STORED = Path(__file__).parent / "format-1"
# The cycle has only the ticks at its contacts and new phases, and one in 200 of the rest.
RECORDED = [".", "guarded", "rig", "jog", "cycle", "armed"]
RUNS = pytest.mark.parametrize("run", RECORDED)


def leaves(value, path=""):
    if isinstance(value, list):
        yield f"{path} length", len(value)
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from leaves(inner, f"{path}.{key}")
    else:
        yield path, value


def lost(old, new):
    kept = dict(leaves(new))
    return {path: value for path, value in leaves(old) if kept.get(path, ...) != value}


def contents(path):
    with path.open("rb") as file:
        reader = make_reader(file)
        (metadata,) = reader.iter_metadata()
        found = {key: json.loads(text) for key, text in metadata.metadata.items()}
        for topic in ("/tick", "/truth"):
            found[topic] = [json.loads(one.data) for *_, one in reader.iter_messages([topic])]
    return found


@pytest.mark.parametrize("run", [*RECORDED, "served"])
def test_a_result_loses_nothing(run):
    text = (STORED / run / "result.json").read_text()
    new = json.loads(Result.model_validate_json(text).model_dump_json())
    assert lost(json.loads(text), new) == {".format": 1}
    assert new["format"] == 2


@RUNS
def test_a_recording_loses_nothing(run, tmp_path):
    old = Recording(STORED / run / "run.mcap")
    with Recorder(tmp_path / "new.mcap", old.scenario, old.mission, old.epoch_ns) as recorder:
        for tick, truth in old:
            recorder.record(tick, truth)
    assert lost(contents(old.path), contents(tmp_path / "new.mcap")) == {".format": 1}


def test_a_suite_loses_nothing():
    lines = (STORED / "suite" / "runs.jsonl").read_text().splitlines()
    summary = (STORED / "suite" / "suite.json").read_text()
    for model, text in [(Summary, summary), *((Record, line) for line in lines)]:
        new = model.model_validate_json(text).model_dump_json()
        assert not lost(json.loads(text), json.loads(new))


def test_an_old_collision_is_a_mishap():
    stored = json.loads((STORED / "result.json").read_text()) | {"outcome": "collision"}
    assert Result.model_validate(stored).mishaps == ["collision"]


@RUNS
def test_a_recording_is_exported(run, tmp_path):
    export(STORED / run, tmp_path / "run.csv")
    with (tmp_path / "run.csv").open(newline="") as file:
        rows = [(row["phase"], row["reason"]) for row in csv.DictReader(file)]
    ticks = contents(STORED / run / "run.mcap")["/tick"]
    assert rows == [(tick["status"]["phase"], tick["status"]["reason"]) for tick in ticks]


@pytest.mark.parametrize("run", ["rig", "jog"])
def test_a_run_is_reported_on(run):
    result = Result.model_validate_json((STORED / run / "result.json").read_text())
    html = report_html(result, Recording(STORED / run / "run.mcap"), "mesa", lambda _: None)
    assert result.reason in html
    assert "<video" in html
