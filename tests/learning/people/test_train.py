"""Training on drawn figures, which a model must then find in a new picture."""

import json
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from cranelab.core.errors import InputError
from cranelab.core.signals import Box
from cranelab.learning.labels import Label, LabelledImage
from cranelab.learning.people import boosting, train, windows
from cranelab.learning.people.pictures import Picture
from cranelab.learning.people.sources import Sources
from cranelab.learning.people.windows import are_clear, positive
from cranelab.learning.settings import PeopleSettings
from cranelab.perception.people.detector import load_people_detector
from cranelab.perception.people.hog import HOG_VALUES
from cranelab.perception.people.pyramid import Octaves


def clutter(rng, width=200, height=170):
    image = np.full((height, width, 3), rng.integers(120, 220, 3), np.uint8)
    for ends in rng.integers(0, width, (6, 2, 2)).tolist():
        cv2.line(image, *ends, rng.integers(60, 256, 3).tolist(), int(rng.integers(1, 5)))
    return image


def draw_figure(image, x_px, y_px, height_px):
    def at(across, down):
        return round(x_px + across * height_px), round(y_px + down * height_px)

    cv2.circle(image, at(0, 0.09), round(0.09 * height_px), (20, 20, 50), -1)
    cv2.rectangle(image, at(-0.14, 0.2), at(0.14, 0.55), (20, 20, 50), -1)
    for side in (-1, 1):
        cv2.line(image, at(0.06 * side, 0.55), at(0.15 * side, 0.96), (20, 20, 50), height_px // 11)
    return Box(x_px - 0.2 * height_px, y_px, 0.4 * height_px, height_px)


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("site"), np.random.default_rng(1)
    for name in ("labelled", "crops/pos", "crops/neg", "empty"):
        (folder / name).mkdir(parents=True)
    coco = {"images": [], "annotations": [], "categories": [{"id": 1, "name": "Worker"}]}
    for index in range(14):
        image, crop = clutter(rng), clutter(rng, 64, 128)
        box = draw_figure(image, *rng.integers((50, 10, 60), (150, 40, 120)).tolist())
        draw_figure(crop, 32, 16, 96)
        cv2.imwrite(str(folder / f"labelled/{index}.png"), image)
        cv2.imwrite(str(folder / f"crops/pos/{index}a.png"), crop)
        cv2.imwrite(str(folder / f"crops/neg/{index}.png"), clutter(rng, 64, 128))
        cv2.imwrite(str(folder / f"empty/{index // 4}.png"), clutter(rng))
        coco["images"].append({"id": index, "file_name": f"{index}.png"})
        coco["annotations"].append({"image_id": index, "category_id": 1, "bbox": box})
    (folder / "labelled/annotations.json").write_text(json.dumps(coco))
    return PeopleSettings(
        data=(folder / "labelled",),
        crops=folder / "crops",
        backgrounds=folder / "empty",
        positives=400,
        negatives=900,
        weak_classifiers=40,
        credit=("Drawn for this test.",),
    )


def test_a_stopped_training_goes_on_and_its_model_finds_a_new_figure(
    settings, tmp_path, monkeypatch
):
    monkeypatch.setattr(train, "_ROUNDS", ((0.0, 0.3),))
    monkeypatch.setattr(boosting, "_CASCADE_FEATURES", 200)
    out, stages = tmp_path / "site.npz", set()

    def stop(stage, done, total):
        if stage == "Boosting, pass 2":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train.train_people(out, settings, stop)
    card = train.train_people(out, settings, lambda stage, *_: stages.add(stage)).read_text()
    assert stages == {"Checking the images", "Boosting, pass 2", "Choosing the threshold"}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["site.md", "site.npz"]
    assert "- Drawn for this test." in card
    assert str(settings.crops.parent) not in card

    image = clutter(np.random.default_rng(2), 300, 240)
    box = draw_figure(image, 190, 60, 150)
    found = load_people_detector(out, min_score=-9).detect(image[..., ::-1], None)
    assert found[0].box == pytest.approx(box, abs=12)


def test_a_model_that_appears_during_training_is_not_overwritten(settings, tmp_path, monkeypatch):
    monkeypatch.setattr(train, "_ROUNDS", ())
    monkeypatch.setattr(boosting, "_CASCADE_FEATURES", 200)
    out = tmp_path / "site.npz"
    with pytest.raises(InputError, match="would be overwritten"):
        train.train_people(out, settings, lambda *_: out.write_text("another run's"))
    assert out.read_text() == "another run's"


def test_bad_data_is_refused_before_anything_is_written(settings, tmp_path):
    (tmp_path / "crops/pos").mkdir(parents=True)
    for changes, cause in [
        ({"crops": tmp_path / "crops"}, "needs a folder pos/"),
        ({"backgrounds": tmp_path / "crops"}, "holds no images"),
        ({"data": (), "crops": None, "count": 0}, "10 people or more, and has 0"),
        ({"data": (), "category": "person"}, "name those with --data"),
    ]:
        with pytest.raises(InputError, match=cause):
            train.train_people(tmp_path / "a.npz", replace(settings, **changes))
    cv2.imwrite(str(tmp_path / "crops/pos/a.png"), np.zeros((160, 96), np.uint8))
    with pytest.raises(InputError, match=r"a\.png: a crop is 64×128 px, not 96×160"):
        train.train_people(tmp_path / "a.npz", replace(settings, crops=tmp_path / "crops"))
    assert [path.name for path in tmp_path.iterdir()] == ["crops"]


def test_no_scene_and_no_photographs_crops_lie_on_both_sides_of_the_split():
    images = [LabelledImage(Path(f"{n}.jpg"), (), scene=str(n % 20)) for n in range(200)]
    crops = [Path(f"crop{n:03}{letter}.jpg") for n in range(50) for letter in "abcd"]
    learnt, back = Sources(images=images, person_crops=crops, other_crops=[]).split(1)
    assert (len(back.images), len(back.person_crops), len(learnt.paths)) == (20, 20, 360)
    assert not {it.scene for it in learnt.images} & {it.scene for it in back.images}
    assert not {it.stem[:-1] for it in learnt.person_crops} & {
        it.stem[:-1] for it in back.person_crops
    }


@pytest.mark.parametrize("crouching", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_a_positives_changes_lead_to_the_body_in_its_window(seed, crouching, monkeypatch):
    monkeypatch.setattr(windows, "_CUT_SHARE", 0)  # it would smear the body to the edge
    image = np.zeros((400, 300, 3), np.uint8)
    image[150:250, 130:160] = 255
    label, rng = Label(Box(130, 150, 30, 100), crouching=crouching), np.random.default_rng(seed)
    features, (x, y, log_height, _) = positive(Octaves(image), label, rng, looseness=2)
    light = features[HOG_VALUES : HOG_VALUES + 512].reshape(32, 16)
    rows, columns = np.nonzero(light > (int(light.min()) + int(light.max())) / 2)
    middle_px = 4 * columns.mean() + 2, 4 * rows.mean() + 2
    assert middle_px == pytest.approx((32 + 96 * x, 64 + 96 * y), abs=2.5)
    assert 4 * (np.ptp(rows) + 1) == pytest.approx(96 * np.exp(log_height), abs=7)


def test_a_window_on_someone_is_never_a_negative_but_one_on_a_leg_is():
    labels = [Label(Box(80, 0, 40, 100)), Label(Box(300, 0, 200, 200), ignore=True)]
    cases = {(100, 50, 100): False, (112, 60, 110): False, (100, 78, 45): True}
    cases |= {(140, 50, 100): True, (400, 100, 48): False}
    given = np.array(list(cases), float)
    clear = are_clear(Picture(image=None, labels=labels), given[:, :2], given[:, 2])
    assert clear.tolist() == list(cases.values())
