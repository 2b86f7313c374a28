from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch

from cranelab.core.errors import InputError
from cranelab.core.signals import Box
from cranelab.learning.evaluation import evaluate_holes
from cranelab.learning.labels import Label, LabelledImage
from cranelab.learning.settings import YoloSettings
from cranelab.learning.yolo import onnx_file
from cranelab.learning.yolo.train import split, train_yolo


def site(folder, count, seed):
    """A site whose holes are white, which the shipped model has never seen. As YOLO txt."""
    rng = np.random.default_rng(seed)
    folder.mkdir()
    (folder / "classes.txt").write_text("lock_hole\n")
    for number in range(count):
        image = cv2.resize(rng.integers(40, 140, (6, 6, 3), np.uint8), (160, 160))
        (x, y), half = rng.integers(30, 130, 2), int(rng.integers(6, 12))
        image[y - 2 * half : y + 2 * half, x - half : x + half] = 250
        cv2.imwrite(str(folder / f"{number}.png"), image)
        (folder / f"{number}.txt").write_text(f"0 {x / 160} {y / 160} {half / 80} {half / 40}\n")
    return folder


def test_fine_tuning_learns_a_new_site_and_a_stopped_run_resumes_to_the_same_weights(tmp_path):
    data, unseen = site(tmp_path / "site", 30, 1), site(tmp_path / "unseen", 10, 2)
    settings = YoloSettings(data=data, fine_tune="yolo", steps=80, batch=8, validations=2)
    card = train_yolo(tmp_path / "whole.onnx", settings).read_text()
    assert "--fine-tune yolo" in card
    assert str(tmp_path) not in card
    assert not evaluate_holes(unseen).overall.ap50 > 0.5
    assert evaluate_holes(unseen, detector=str(tmp_path / "whole.onnx")).overall.ap50 > 0.9

    def stop(stage, done, total, note):
        if (stage, done) == ("Training", 50):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_yolo(tmp_path / "resumed.onnx", settings, stop)
    steps = []
    train_yolo(
        tmp_path / "resumed.onnx", settings, lambda stage, done, *_: steps.append((stage, done))
    )
    assert min(done for stage, done in steps if stage == "Training") == 41
    whole, resumed = (
        onnx_file.read(tmp_path / name)[0].state_dict() for name in ("whole.onnx", "resumed.onnx")
    )
    assert all(torch.allclose(whole[name], resumed[name], atol=1e-4) for name in whole)
    assert not list(tmp_path.glob("*checkpoints*"))


def test_with_no_data_it_renders_its_own(tmp_path):
    card = train_yolo(
        tmp_path / "new.onnx", YoloSettings(count=24, steps=2, batch=4, validations=1)
    )
    assert "12 labelled images to train on, and 12 others" in card.read_text()
    assert b"site-packages" not in (tmp_path / "new.onnx").read_bytes()


def test_training_and_validation_share_no_scene():
    hole = (Label(Box(0, 0, 10, 20)),)
    images = [LabelledImage(Path(f"{n}.jpg"), hole, scene=str(n % 7)) for n in range(70)]
    training, validation = (
        {image.scene for image in part} for part in split(images, YoloSettings())
    )
    assert (len(training), len(validation), len(training | validation)) == (6, 1, 7)
    with pytest.raises(InputError, match="too few images with holes"):
        split([replace(image, scene="one") for image in images], YoloSettings())


def test_a_broken_image_is_named_before_any_training(tmp_path):
    data = site(tmp_path / "site", 10, 1)
    (data / "3.png").write_bytes((data / "3.png").read_bytes()[:200])
    with pytest.raises(InputError, match=r"3\.png"):
        train_yolo(tmp_path / "model.onnx", YoloSettings(data=data))


@pytest.mark.parametrize(
    ("groups", "kept_back"),
    [
        ([("a", 50, 1), ("b", 900, 1), ("c", 50, 1)], 100),
        ([("a", 950, 1), ("b", 50, 1)], 50),
        ([(None, 100, 1), (None, 900, 0)], 200),
        ([(None, 20_000, 1)], 360),
    ],
)
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_about_a_fifth_is_kept_back_however_uneven_the_scenes(groups, kept_back, seed):
    hole = Label(Box(0, 0, 10, 20))
    images = [
        LabelledImage(Path(f"{group}_{n}.jpg"), (hole,) * holes, scene=scene)
        for group, (scene, count, holes) in enumerate(groups)
        for n in range(count)
    ]
    training, validation = split(images, YoloSettings(seed=seed))
    assert (len(validation), len(training)) == (kept_back, len(images) - kept_back)
    assert any(image.labels for image in validation)


def test_a_model_that_appears_during_training_is_not_overwritten(tmp_path):
    settings = YoloSettings(data=site(tmp_path / "site", 10, 1), fine_tune="yolo", steps=1, batch=2)
    with pytest.raises(InputError, match="would be overwritten"):
        train_yolo(
            tmp_path / "m.onnx", settings, lambda *_: (tmp_path / "m.onnx").write_text("mine")
        )
    assert (tmp_path / "m.onnx").read_text() == "mine"


def test_photographs_without_their_labels_are_refused_rather_than_ignored(tmp_path):
    with pytest.raises(InputError, match="--data"):
        train_yolo(tmp_path / "m.onnx", YoloSettings(images=tmp_path))
    with pytest.raises(InputError, match="holds no images"):
        train_yolo(tmp_path / "m.onnx", YoloSettings(backgrounds=tmp_path))
