import math

import pytest

from cranelab.results.recording import Recording
from cranelab.results.report.plots import MAX_POINTS, plots, thinned
from cranelab.runtime import run


def test_a_long_signal_is_bounded_and_keeps_its_peaks():
    spikes = {12_345: 9.0, 12_346: -7.0}
    samples = ((i, {"sway": spikes.get(i, math.sin(i))}) for i in range(50_000))
    times_s, values = thinned(samples, 50_000)["sway"]
    assert MAX_POINTS / 2 < len(values) <= MAX_POINTS
    assert times_s == sorted(times_s)
    assert spikes.items() <= set(zip(times_s, values, strict=True))


def test_a_short_signal_is_kept_whole_with_its_gaps():
    samples = [(i, {"error": value}) for i, value in enumerate([1.0, math.nan, 3.0])]
    assert thinned(samples, 3) == {"error": ([0, 1, 2], [1.0, None, 3.0])}


def test_true_and_estimated_lines_share_units_and_signs(tmp_path):
    result, folder = run(
        "pick", ["perception.holes=ideal", "timeout_s=3"], out=tmp_path, report=False
    )
    last = {
        (plot.title, line.label): line.points[1][-1]
        for plot in plots(result, Recording(folder / "run.mcap"))
        for line in plot.lines
    }
    pairs = {
        (title, label): last[title, label.replace("true", "estimated")]
        for title, label in last
        if label.endswith("true")
    }
    assert len(pairs) == 5
    assert pairs == pytest.approx({key: last[key] for key in pairs}, rel=0.2)
