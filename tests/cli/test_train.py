import pytest
from typer.testing import CliRunner

from cranelab.cli.main import app


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train --detector lbp --steps 5", "--steps: is not an option of --detector lbp"),
        ("train --scenes 5", "--scenes: is not an option of --detector yolo"),
        ("train --detector yolo --out a.npz", "must end in .onnx"),
        ("train --fine-tune yolo --backbone vgg10", "keeps its own"),
        ("train --data missing.json", "missing.json"),
        ("dataset holes --count 1 --out d --set weather.light=noon", "weather.light"),
    ],
)
def test_bad_options_exit_2_and_leave_nothing(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    done = CliRunner().invoke(app, arguments.split())
    assert (done.exit_code, cause in done.output) == (2, True)
    assert not list(tmp_path.iterdir())


def test_dataset_writes_images_and_labels(tmp_path):
    done = CliRunner().invoke(app, ["dataset", "holes", "--count", "2", "--out", str(tmp_path)])
    assert done.exit_code == 0
    assert sorted(path.name for path in tmp_path.rglob("*.*")) == [
        "000000.jpg",
        "000001.jpg",
        "annotations.json",
    ]
