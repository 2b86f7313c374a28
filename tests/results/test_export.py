"""A recording as CSV."""

import csv
import math
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from cranelab.cli.main import app
from cranelab.core.errors import InputError
from cranelab.core.reasons import Code, Reason
from cranelab.results.export import export
from cranelab.results.recording import Recorder
from cranelab.runtime.simulation import Simulation
from cranelab.scenarios import load_scenario


@pytest.fixture(scope="module")
def simulated():
    scenario, pairs = load_scenario("pick", ["perception.holes=ideal"]), []
    with Simulation(scenario, on_tick=lambda *pair: pairs.append(pair)) as simulation:
        for _ in range(150):
            simulation.step()
    return scenario, pairs


def record(folder, scenario, pairs):
    with Recorder(folder / "run.mcap", scenario) as recorder:
        for pair in pairs:
            recorder.record(*pair)


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_each_tick_is_a_row_in_the_units_of_its_headings(tmp_path, simulated):
    record(tmp_path, *simulated)
    ran = CliRunner().invoke(app, ["export", str(tmp_path), "--out", str(tmp_path / "run.csv")])
    assert ran.exit_code == 0, ran.output
    table, (tick, truth) = rows(tmp_path / "run.csv"), simulated[1][-1]
    assert len(table) == 150
    assert all(None not in (*row, *row.values()) for row in table)  # as many cells as headings
    assert (table[0]["estimated_error_x_m"], table[-1]["phase"]) == ("", tick.status.phase)
    expected = {
        "time_s": 2.98,
        "gantry_command_mps": tick.command.y_mps,
        "skew_command_degps": math.degrees(tick.command.skew_radps),
        "trolley_position_m": tick.telemetry.position[0],
        "rope_load_n": tick.telemetry.rope_load_n,
        "estimated_error_rate_y_mps": tick.status.estimate.error_rate[1],
        "estimated_sway_skew_deg": math.degrees(tick.status.estimate.sway[2]),
        "true_error_y_m": truth.spreader.position_m[1] - truth.target.position_m[1],
        "true_sway_x_m": truth.spreader.position_m[0] - truth.trolley.position_m[0],
    }
    assert {name: float(table[-1][name]) for name in expected} == pytest.approx(expected)


def test_a_rig_has_no_truth_and_a_reason_is_no_formula(tmp_path, simulated):
    tick = simulated[1][0][0]
    cause = Reason.of(Code.RECORDED, text="\t=1+1\nmore")
    tick = replace(tick, telemetry=None, status=replace(tick.status, cause=cause))
    record(tmp_path, simulated[0], [(tick, None)])
    export(tmp_path, tmp_path / "run.csv")
    (row,) = rows(tmp_path / "run.csv")
    assert (row["reason"], row["rope_length_m"]) == ("'=1+1 more", "")
    assert not any(name.startswith("true") for name in row)


def test_a_file_is_never_overwritten(tmp_path, simulated):
    record(tmp_path, *simulated)
    (tmp_path / "run.csv").write_text("mine")
    with pytest.raises(InputError, match="will not be overwritten"):
        export(tmp_path, tmp_path / "run.csv")
    assert (tmp_path / "run.csv").read_text() == "mine"
