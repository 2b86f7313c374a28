import json
from pathlib import Path

import numpy as np
import onnx
import pytest

from cranelab.core.errors import InputError
from cranelab.perception.model_files import read_manifest
from cranelab.perception.registry import DETECTORS, load_detector

FORMAT_1 = Path(__file__).parents[1] / "stored" / "format-1"
MODELS = [
    *((entry.shipped_model, entry.task, name) for name, entry in DETECTORS.items()),
    (FORMAT_1 / "model.onnx", "holes", "yolo"),
    (FORMAT_1 / "model.npz", "holes", "lbp"),
    (FORMAT_1 / "guarded" / "people.npz", "people", "hog"),
]


@pytest.mark.parametrize(("path", "task", "detector"), MODELS)
def test_a_model_names_its_task_and_is_refused_for_the_other(path, task, detector):
    assert read_manifest(path) == (task, detector)
    other = "people" if task == "holes" else "holes"
    for name in (path, detector):
        with pytest.raises(InputError, match=f"{name}: is a model for {task}, not for {other}"):
            load_detector(name, other)


def test_an_unknown_name_is_answered_with_the_known_ones():
    with pytest.raises(InputError, match="hogg: a detector for people is hog, or a model's"):
        load_detector("hogg", "people")


@pytest.mark.parametrize(
    ("manifest", "task", "cause"),
    [
        ({"task": "people", "detector": "net"}, "holes", "for people, not for holes"),
        ({"task": "people", "detector": "net"}, "people", "the detector 'net'.* are hog"),
        ({"task": "people", "detector": "yolo"}, "people", "the detector 'yolo'"),
        ({"task": "holes", "detector": "lbp"}, "holes", "not a model"),
        ({"task": "holes"}, "holes", "names no detector"),
    ],
)
def test_the_manifest_decides_and_the_suffix_does_not(tmp_path, manifest, task, cause):
    network = onnx.load(DETECTORS["yolo"].shipped_model)
    onnx.helper.set_model_props(network, {"cranelab": json.dumps({"format": 2} | manifest)})
    onnx.save(network, path := tmp_path / "mine.onnx")
    with pytest.raises(InputError, match=rf"mine\.onnx: .*{cause}"):
        load_detector(path, task)


def test_arrays_that_claim_to_be_a_network_are_refused(tmp_path):
    np.savez(path := tmp_path / "mine.npz", format=2, task="holes", detector="yolo")
    with pytest.raises(InputError, match=r"mine\.npz: not a model"):
        load_detector(path)
