from pathlib import Path

from cranelab.results.recording import Recording
from cranelab.results.report import marks
from cranelab.results.report.plots import plots
from cranelab.results.result import Result
from cranelab.runtime import run

CYCLE = Path(__file__).parents[2] / "stored" / "format-1" / "cycle"


def test_each_gesture_is_one_mark_with_its_value(tmp_path):
    changes = [
        *({"at_s": 0.1 * step, "wind_mps": step} for step in (1, 2, 3)),
        *({"at_s": 0.1 * step, "jog": {"gantry_mps": 0.2}} for step in (4, 5)),
        {"at_s": 0.6, "jog": {}},
        {"at_s": 0.7, "params": {"effort": 0.5}},
        {"at_s": 9, "light": "night"},
    ]
    overrides = ["perception.holes=ideal", "timeout_s=0.8", f"changes={changes}"]
    result, _ = run("pick", overrides, out=tmp_path, report=False)
    assert [(round(mark.time_s, 1), mark.text) for mark in marks.changes(result)] == [
        (0.3, "wind 3 m/s"),
        (0.4, "jog: gantry_mps 0.2"),
        (0.6, "jog: still"),
        (0.7, "effort 0.5"),
    ]


def test_each_landing_of_a_cycle_is_plotted_without_the_metres_between_them():
    result = Result.model_validate_json((CYCLE / "result.json").read_bytes())
    ticks = Recording(CYCLE / "run.mcap")
    furthest_mm = {
        plot.title: max(abs(value or 0) for line in plot.lines for value in line.points[1])
        for plot in plots(result, ticks)
        if plot.title.startswith("Position error")
    }
    assert list(furthest_mm) == ["Position error, pick", "Position error, set-down"]
    assert all(10 < value_mm < 1000 for value_mm in furthest_mm.values())
