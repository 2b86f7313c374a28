from pathlib import Path

import cv2
import numpy as np
import pytest
import typer
from PIL import ExifTags, Image
from typer.testing import CliRunner

from cranelab.cli.calibrate import COMMANDS
from cranelab.cli.main import with_exit_statuses
from cranelab.hil.calibration.lens_files import as_opencv_yaml, read_lens
from cranelab.scenarios.rig_loading import load_rig
from tests.hil.calibration import drawn, recordings

RIG = """\
axes: {trolley: sim, gantry: sim, skew: sim, hoist: sim}
spreader: sim
operator: sim
cameras:
  zone-a:
    source: pole.mp4
    lens: lens.yaml
    latency_ms: 100
    position_m: [110, 430, 7]
    forward: [0, 1, -1]
    right: [1, 0, 0]
"""
app = typer.Typer()
for name, command in COMMANDS.items():
    app.command(name)(with_exit_statuses(command))


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lens.yaml").write_text(as_opencv_yaml(drawn.LENS, 0.2))
    Path("yard.yaml").write_text(RIG)
    Path("pictures").mkdir()


def calibrate(line):
    return CliRunner().invoke(app, line.split())


def test_lens_writes_a_file_that_it_can_show():
    for name, grey in drawn.pictures(drawn.chessboard(), 8):
        cv2.imwrite(f"pictures/{name}", grey)
    fitted = calibrate("lens pictures --board 9x6 --out new.yaml")
    assert fitted.exit_code == 0, fitted.output
    assert read_lens(Path("new.yaml")).focal_px == pytest.approx(drawn.LENS.focal_px, rel=0.01)
    assert calibrate("lens new.yaml").stdout.splitlines()[1] in fitted.stdout


def test_lens_suggests_the_board_that_the_pictures_show():
    for name, grey in drawn.pictures(drawn.charuco(), 2):
        cv2.imwrite(f"pictures/{name}", grey)
    refused = calibrate("lens pictures --board 7x10 --charuco 4x4_50 --marker-share 0.667")
    assert "try --board 10x7 --charuco 4x4_50 --marker-share 0.667" in refused.stderr
    refused = calibrate("lens pictures --board 10x7 --charuco 4x4_50 --marker-share 0.667")
    assert refused.stderr.endswith("take more, from different places\n")


def test_lens_refuses_pictures_that_their_tags_turn_differently():
    for orientation in (1, 3):
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        Image.new("L", (64, 48)).save(f"pictures/{orientation}.jpg", exif=exif)
    assert "1.jpg and 3.jpg turn them differently" in calibrate("lens pictures --board 9x6").stderr


def test_an_unfit_lens_file_is_shown_with_its_fault():
    Path("poor.yaml").write_text(as_opencv_yaml(drawn.LENS, 4.1))
    shown = calibrate("lens poor.yaml")
    assert (shown.exit_code, "focal_px: [520.00, 522.00]" in shown.stdout) == (2, True)
    assert "poor.yaml: its reprojection error is 4.10 px" in shown.stderr


def test_ground_writes_the_pole_into_a_copy_of_the_rig():
    pixels, points_m = drawn.marks()
    table = np.column_stack((pixels, points_m[:, :2]))
    np.savetxt("marks.csv", table, "%.1f", ",", header="x_px,y_px,x_m,y_m", comments="")
    done = calibrate("ground yard.yaml --camera Zone-A --points marks.csv --out new.yaml")
    assert "# was [110.0, 430.0, 7.0]" in done.stdout, done.output
    position_m = load_rig("new.yaml").cameras["zone-a"].position_m
    assert position_m == pytest.approx(drawn.POLE_M, abs=0.1)


def test_ground_does_not_flatten_points_whose_heights_have_another_heading():
    Path("marks.csv").write_text("id,x_px,y_px,x_m,y_m,Height\n1,165,231,101,435,2.6\n")
    refused = calibrate("ground yard.yaml --camera zone-a --points marks.csv")
    assert refused.exit_code == 2
    assert "'Height' would not be used; head it z_m" in refused.stderr


def test_mounting_and_latency_follow_each_other_on_one_rig_file(tmp_path):
    wrong = recordings.Wrong(zeros=(0, 0, 0, 0.1), latency_ms=-50)
    for name, height_m, driver in (("lift", 0.15, recordings.lift), ("jog", 2, recordings.jog)):
        (tmp_path / name).mkdir()
        scenario = recordings.scenario_at(height_m, f"crane.rope_length_m={14 - height_m}")
        recordings.record(tmp_path / name, scenario, wrong, driver, 22, land=name == "lift")
    assert "Nothing was written" in calibrate("latency jog").stdout
    assert calibrate("mounting lift --rig lift/rig.yaml --out lift/2.yaml").exit_code == 0
    assert calibrate("latency jog/run.mcap --rig lift/2.yaml --out lift/3.yaml").exit_code == 0
    rig = load_rig("lift/3.yaml")
    assert rig.axes.hoist.zero == pytest.approx(0.5, abs=0.01)
    assert rig.cameras["spreader-b"].latency_ms == pytest.approx(200, abs=6)

    Path("other.yaml").write_text(Path("lift/rig.yaml").read_text().replace("sign: 1", "sign: -1"))
    refused = calibrate("mounting lift --rig other.yaml --out new.yaml")
    assert "axes.trolley.sign is not as in the recording" in refused.stderr


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("lens pictures", "give --board"),
        ("lens pictures --board nine", "--board: write two numbers"),
        ("lens pictures --board 9x6", "0 pictures"),
        ("lens pictures --board 9x6 --out lens.yaml", "already exists"),
        ("lens pictures --board 9x6 --out nowhere/lens.yaml", "nowhere is not a folder"),
        ("lens pictures --board 9x6 --charuco 4x4_50", "--marker-share"),
        ("lens pictures --board 9x6 --charuco 9x9 --marker-share 0.7", "they are 4X4_"),
        ("lens missing.yaml", "no such calibration file"),
        ("lens lens.yaml --size 800x600", "640×480 px, not 800×600"),
        ("ground yard.yaml --camera zone-b --points marks.csv", "it has zone-a"),
        ("mounting lens.yaml", "not a cranelab recording"),
        ("latency run.mcap --out new.yaml", "--out needs --rig"),
    ],
)
def test_bad_input_exits_2_with_the_cause(line, cause):
    refused = calibrate(line)
    assert refused.exit_code == 2
    assert cause in refused.stderr
