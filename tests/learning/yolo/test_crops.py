import cv2
import numpy as np
import pytest

from cranelab.core.signals import Box
from cranelab.learning.labels import Label, LabelledImage
from cranelab.learning.yolo import crops


@pytest.mark.parametrize("enlarged", [1, 4])
def test_a_label_stays_on_its_hole_through_every_change(tmp_path, monkeypatch, enlarged):
    monkeypatch.setattr(crops, "_add_clutter", lambda *_: None)
    image, box = np.full((480, 640, 3), 150, np.uint8), Box(200, 100, 20, 40)
    image[100:140, 200:220] = 0
    cv2.imwrite(str(tmp_path / "a.png"), image.repeat(enlarged, 0).repeat(enlarged, 1))
    labelled = LabelledImage(tmp_path / "a.png", (Label(Box(*np.multiply(box, enlarged))),))
    checked = 0
    batch = crops.batch([labelled], [], 40, np.random.default_rng(1), np.zeros((0, 4)))
    for pixels, rows in zip(batch.pixels, batch.labels, strict=True):
        for x, y, width, height, _ in rows[rows[:, 4] == 0]:
            if min(x - width / 2, y - height / 2) > 1 and max(x + width / 2, y + height / 2) < 127:
                grey = pixels.mean(axis=2)
                dark = (grey < (grey.min() + np.median(grey)) / 2).astype(np.uint8)
                expected = (x - width / 2, y - height / 2, width, height)
                assert cv2.boundingRect(dark) == pytest.approx(expected, abs=1.5)
                checked += 1
    assert checked > 10


def test_a_mistake_is_traced_back_to_its_place_and_cut_again(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), np.zeros((480, 640, 3), np.uint8))
    images = [LabelledImage(tmp_path / "a.png", (Label(Box(200, 100, 20, 40)),))]
    first = crops.batch(images, [], 60, np.random.default_rng(1), np.zeros((0, 4)))
    shown = [len(rows) > 0 for rows in first.labels]
    places_px = np.array([rows[0, :2] - 64 if len(rows) else (0, 0) for rows in first.labels])
    spots = first.spots_at(places_px)[shown]
    # The crops are also stretched by about 6%, which a spot does not record.
    assert np.median(np.abs(spots[:, 1:3] - (210, 120)), axis=0) == pytest.approx((0, 0), abs=3)
    again = crops.batch(images, [], 200, np.random.default_rng(2), spots)
    repeats = np.flatnonzero(np.isnan(again.spots[:, 0]))
    assert 30 < len(repeats) < 70
    assert all(len(again.labels[index]) for index in repeats)
