import cv2
import numpy as np
import pytest

from cranelab.perception.holes.dehaze import dehaze


def test_it_undoes_an_even_fog_on_a_scene_that_meets_the_prior():
    rng = np.random.default_rng(1)
    colours = rng.integers(40, 180, (30, 40, 3)) * (
        rng.integers(3, size=(30, 40, 1)) != np.arange(3)
    )
    clear = cv2.resize(colours.astype(np.uint8), (320, 240), interpolation=cv2.INTER_NEAREST)
    foggy = (0.4 * clear + 0.6 * 220).astype(np.uint8)
    foggy[:40] = 220  # the sky, from which the airlight is read
    before, after = (
        np.abs(image[160:] - clear[160:].astype(float)).mean() for image in (foggy, dehaze(foggy))
    )
    assert after < 0.25 * before


@pytest.mark.parametrize(("size_px", "grey"), [((1, 1), 9), ((50, 70), 0), ((50, 70), 255)])
def test_a_blank_or_tiny_image_comes_back_as_it_was(size_px, grey):
    image = np.full((*size_px, 3), grey, np.uint8)
    assert np.abs(dehaze(image) - image.astype(int)).max() <= 5
