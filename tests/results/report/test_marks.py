import re
from pathlib import Path

from cranelab.cli.summary import summarise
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


def test_each_abort_is_marked_and_plotted_over_its_limit_and_listed_on_the_terminal(
    tmp_path, capsys
):
    overrides = ["perception.holes=ideal", "weather.wind_mps=14", "timeout_s=27"]
    result, folder = run("pick", overrides, out=tmp_path, report=False)
    recording = list(Recording(folder / "run.mcap"))
    aborts = list(marks.aborts(tick for tick, _ in recording))
    assert {"swing", "contact_error"} <= {abort.crossing.code for abort in aborts}
    assert all(f"the limit of {abort.crossing.limit:.0f} mm" in abort.text for abort in aborts)

    drawn = {plot.title: plot for plot in plots(result, recording, aborts)}
    limit, swing = drawn["Aborts: swing"].lines
    assert min(swing.points[1]) > max(limit.points[1])
    _, error = drawn["Aborts: contact error"].lines
    assert min(error.points[1]) > drawn["Aborts: contact error"].levels["limit"]
    # No final descent reached the container, so each was broken off, unless time ran out in it.
    assert result.metrics["attempts"] - len(error.points[0]) in (0, 1)

    summarise(result, folder)
    assert re.search(rf"abort +{len(error.points[0])} .* the error", capsys.readouterr().out)
