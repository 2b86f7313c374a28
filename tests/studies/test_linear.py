import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy.io import loadmat
from typer.testing import CliRunner

from cranelab.cli.main import app
from cranelab.core.signals import Command
from cranelab.core.units import TICK_S
from cranelab.scenarios import load_scenario
from cranelab.sim.realise.crane import new_plant
from cranelab.studies import linear

control = pytest.importorskip("control", reason="needs the bench extra")


@pytest.mark.parametrize(("index", "speed"), [(0, 0.02), (1, 0.02), (2, 0.002)])
def test_its_step_response_is_the_simulated_cranes(index, speed):
    quick = [f"crane.{axis}.jerk_mps3=100" for axis in ("trolley", "gantry")]
    quick += [f"crane.{axis}.accel_mps2=10" for axis in ("trolley", "gantry")]
    quick += ["crane.skew.jerk_degps3=100", "crane.skew.accel_degps2=10"]
    scenario = load_scenario("pick", ["start={}", "errors=none", *quick])
    plant, speeds, moved = new_plant(scenario), np.eye(4)[index] * speed, []
    for _ in range(400):
        spreader = plant.truth.spreader
        moved.append((*spreader.position_m[:2], spreader.heading_rad)[index])
        command = Command(until_s=99).with_speeds(speeds.tolist())
        plant.advance(command, round(TICK_S / plant.spec.step_s))
    plant.close()
    model = linear.state_space(scenario, scenario.crane.rope_length_m)
    output = model.output_labels.index(("error_x_m", "error_y_m", "error_skew_rad")[index])
    unit = control.step_response(model, TICK_S * np.arange(400), input=index, output=output)
    # In seconds of travel. Leaving out the lag alone would cost 0.2 or more.
    assert np.abs(np.subtract(moved, moved[0]) / speed - np.squeeze(unit.outputs)).max() < 0.1


@pytest.mark.parametrize(
    ("lag_ms", "delay_ms", "extra"),
    [(0, 0, []), (100, 0, ["speed_x_mps"]), (0, 200, ["delay_x_1", "delay_x_2"])],
)
def test_lag_and_delay_add_named_states(lag_ms, delay_ms, extra):
    drive = [f"crane.trolley.lag_ms={lag_ms}", f"crane.trolley.delay_ms={delay_ms}"]
    labels = linear.state_space(load_scenario("pick", drive)).state_labels
    assert labels[3 : labels.index("error_y_m")] == extra


def test_the_command_writes_matrices_for_matlab_and_never_over_a_file(tmp_path):
    words = ["linearise", "pick", "--rope-m", "20", "--out", str(tmp_path / "crane.mat")]
    assert CliRunner().invoke(app, words).exit_code == 0
    stored = loadmat(tmp_path / "crane.mat", simplify_cells=True)
    rate, sway = (list(stored["StateName"]).index(name) for name in ("rate_x_mps", "sway_x_m"))
    assert stored["A"][rate, sway] == pytest.approx(-9.81 / 20, rel=0.02)
    assert (stored["B"].shape, stored["InputDelay"].shape) == ((12, 3), (3,))
    assert CliRunner().invoke(app, words).exit_code == 2


def test_the_lqr_example_is_short_and_lands():
    example = Path(__file__).parents[2] / "examples" / "lqr.py"
    assert len(example.read_text().splitlines()) < 40
    assert runpy.run_path(str(example))["result"].outcome == "landed"
