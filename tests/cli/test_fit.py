"""`cranelab fit`, as a user meets it."""

import pytest
from typer.testing import CliRunner

from cranelab.cli.main import app
from cranelab.scenarios import load_scenario
from cranelab.scenarios.document import Document
from tests.studies.fit.logs import OFFSET_M, columns, write


def fit(log, out):
    arguments = ["fit", str(log), "--out", str(out), "--set", "crane.trolley.jerk_mps3=100"]
    return CliRunner().invoke(app, arguments)


def test_it_writes_a_crane_that_scenarios_load_and_a_page(tmp_path):
    ran = fit(write(tmp_path, columns(), name="<b>log.csv"), tmp_path / "fitted")
    assert ran.exit_code == 0, ran.output
    written = Document.read(tmp_path / "fitted/crane.yaml").data
    assert set(written["crane"]) == {"rope_offset_m", "sway_damping_ratio", "trolley"}
    (tmp_path / "mine.yaml").write_text("crane: fitted/crane.yaml")
    crane = load_scenario(tmp_path / "mine.yaml").crane
    assert crane.rope_offset_m == pytest.approx(OFFSET_M, abs=0.01)
    assert crane.trolley.delay_ms == written["crane"]["trolley"]["delay_ms"] > 0
    assert crane.trolley.jerk_mps3 == 100  # the lag was fitted under it
    page = (tmp_path / "fitted/fit.html").read_text()
    assert "Fit to &lt;b&gt;log.csv" in page
    assert page.count('class="plotly-graph-div"') == 2


def test_a_log_that_shows_nothing_is_bad_input_and_leaves_no_files(tmp_path):
    ran = fit(write(tmp_path, columns(speed_mps=0.0, sway_rad=0.0)), tmp_path / "fitted")
    assert ran.exit_code == 2
    assert "log.csv: nothing can be fitted" in ran.output
    assert not (tmp_path / "fitted").exists()


def test_an_earlier_fit_is_kept(tmp_path):
    (tmp_path / "crane.yaml").write_text("mine")
    assert fit(write(tmp_path, columns()), tmp_path).exit_code == 2
    assert (tmp_path / "crane.yaml").read_text() == "mine"
