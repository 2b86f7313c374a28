import errno
import runpy
import signal
import tracemalloc
from pathlib import Path

import pytest

from cranelab.core.errors import InputError, MachineError
from cranelab.results.recording import Recorder, Recording
from cranelab.results.report import page
from cranelab.results.report.plots import plots
from cranelab.results.result import Result
from cranelab.runtime import run
from cranelab.scenarios import load_scenario

EXAMPLES = Path(__file__).parents[2] / "examples"
BRIEF = ["perception.holes=ideal", "timeout_s=0.2"]
WITHOUT_REPORT = ["result.json", "run.log", "run.mcap"]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def files(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def test_it_writes_what_it_returns_and_reports_progress():
    seen = []
    result, folder = run("pick", BRIEF, seed=7, report=False, on_progress=seen.append)
    assert (folder, files(folder)) == (Path("runs/pick-seed7"), WITHOUT_REPORT)
    assert Result.model_validate_json((folder / "result.json").read_text()) == result
    pairs = list(Recording(folder / "run.mcap"))
    assert [tick.now_s for tick, _ in pairs] == [truth.time_s for _, truth in pairs]
    assert [now.time_s for now in seen] == pytest.approx([0.02 * i for i in range(11)])


def test_a_scenario_object_takes_overrides_and_a_seed():
    scenario = load_scenario("demo", [*BRIEF, "name=Mine"])
    result, _ = run(scenario, ["weather.light=dusk"], seed=9, report=False)
    assert result.scenario == load_scenario(
        "demo", [*BRIEF, "name=Mine", "weather.light=dusk"], seed=9
    )


def test_a_second_run_gets_a_folder_of_its_own():
    folders = [run("pick", BRIEF, report=False).folder.name for _ in range(3)]
    assert folders == ["pick-seed1", "pick-seed1-2", "pick-seed1-3"]


@pytest.mark.parametrize(
    ("name", "folder"),
    [("../../up", "up"), ("/a b/c", "a-b-c"), ("..", "scenario"), ("吊" * 200, "吊" * 50)],
)
def test_any_name_makes_a_folder_inside_runs(name, folder):
    done = run("pick", [*BRIEF, f"name='{name}'"], report=False)
    assert done.folder == Path("runs", f"{folder}-seed1")


@pytest.mark.parametrize("out", ["used", "used/notes.txt", "used/notes.txt/below"])
def test_a_place_in_use_is_refused_before_running(out):
    Path("used").mkdir()
    Path("used/notes.txt").write_text("mine")
    with pytest.raises(InputError, match="used"):
        run("pick", BRIEF, out=out, on_progress=lambda _: pytest.fail("it ran"))
    assert (files("used"), Path("used/notes.txt").read_text()) == (["notes.txt"], "mine")


def test_a_file_that_appears_during_the_run_is_not_overwritten():
    theirs = Path("out/result.json")
    with pytest.raises(InputError, match="will not be overwritten"):
        run("pick", BRIEF, out="out", on_progress=lambda _: theirs.write_text("theirs"))
    assert theirs.read_text() == "theirs"


def test_the_result_outlives_a_report_that_fails(monkeypatch):
    monkeypatch.setattr(page, "report_html", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run("pick", BRIEF, out="out")
    assert files("out") == WITHOUT_REPORT


def test_a_full_disk_is_the_machines_failure(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Recorder, "record", full)
    with pytest.raises(MachineError, match=r"out/run\.mcap: No space left"):
        run("pick", BRIEF, out="out")


def test_ctrl_c_waits_for_the_tick_to_be_recorded(monkeypatch):
    record = Recorder.record

    def interrupted(self, tick, truth):
        signal.raise_signal(signal.SIGINT)
        record(self, tick, truth)

    monkeypatch.setattr(Recorder, "record", interrupted)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs ignore it
    try:
        with pytest.raises(KeyboardInterrupt, match=r"out/run\.mcap"):
            run("pick", BRIEF, out="out")
    finally:
        assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert (files("out"), len(list(Recording("out/run.mcap")))) == (["run.log", "run.mcap"], 1)


def test_memory_does_not_grow_with_the_run(monkeypatch):
    monkeypatch.setattr("cranelab.results.report.plots.MAX_POINTS", 200)

    def peak_bytes(timeout_s):
        blind = [*BRIEF, f"timeout_s={timeout_s}", "faults=[{kind: camera_cover}]"]
        tracemalloc.start()
        try:
            result, folder = run("pick", blind, report=False)
            plots(result, Recording(folder / "run.mcap"))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    run("pick", BRIEF, report=False)  # loads the compiled code
    # Both fill the recording's buffer. Keeping the extra 2000 ticks would take over 4 MB.
    assert peak_bytes(80) - peak_bytes(40) < 1e6


def test_the_example_runs(capsys):
    runpy.run_path(str(EXAMPLES / "pick_from_python.py"))
    printed = capsys.readouterr().out
    assert printed.startswith("landed")
    assert printed.endswith("done\nsame metrics: True\n")


def test_a_landing_whose_lift_is_not_done_does_not_pass(tmp_path):
    overrides = ["perception.holes=ideal", "timeout_s=14", "expect={outcome: landed}"]
    result, _ = run("pick", overrides, out=tmp_path, report=False)
    assert (result.outcome, result.passed) == ("landed", False)


def test_waiting_for_the_first_frames_is_not_a_hold(tmp_path):
    result, _ = run(
        "pick", ["perception.holes=ideal", "timeout_s=0.05"], out=tmp_path, report=False
    )
    assert result.outcome == "timeout"
