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
    for pixels, rows in zip(
        *crops.batch([labelled], [], 40, np.random.default_rng(1)), strict=True
    ):
        for x, y, width, height, _ in rows[rows[:, 4] == 0]:
            if min(x - width / 2, y - height / 2) > 1 and max(x + width / 2, y + height / 2) < 127:
                grey = pixels.mean(axis=2)
                dark = (grey < (grey.min() + np.median(grey)) / 2).astype(np.uint8)
                expected = (x - width / 2, y - height / 2, width, height)
                assert cv2.boundingRect(dark) == pytest.approx(expected, abs=1.5)
                checked += 1
    assert checked > 10
