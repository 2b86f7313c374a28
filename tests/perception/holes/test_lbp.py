import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from skimage.feature import multiblock_lbp

from cranelab.core.signals import Box, Region
from cranelab.perception.holes.lbp import APERTURE_PX, VOTES, lbp_codes, slide
from cranelab.perception.holes.lbp_model import LbpModel
from cranelab.perception.holes.pyramid import levels, whole_frame
from cranelab.perception.registry import DETECTORS

quick = settings(max_examples=30, deadline=None, derandomize=True)


def test_the_code_starts_at_the_left_neighbour_and_turns_anticlockwise():
    around = [(1, 0), (2, 0), (2, 1), (2, 2), (1, 2), (0, 2), (0, 1), (0, 0)]
    codes = []
    for place in around:
        grey = np.zeros((3, 3), np.uint8)
        grey[1, 1] = grey[place] = 5  # the paper counts an equal neighbour as brighter
        codes.append(int(lbp_codes(grey)[0, 0]))
    assert codes == [128, 64, 32, 16, 8, 4, 2, 1]


def test_codes_agree_with_scikit_image():
    grey = np.random.default_rng(1).integers(0, 6, (12, 14), np.uint8)
    integral = grey.cumsum(axis=0).cumsum(axis=1).astype(np.float32)
    # Its bits run clockwise from the top left, which is exactly the reverse.
    theirs = [
        [int(f"{multiblock_lbp(integral, y, x, 1, 1):08b}"[::-1], 2) for x in range(12)]
        for y in range(10)
    ]
    assert lbp_codes(grey).tolist() == theirs


@quick
@given(arrays(np.uint8, (8, 9), elements=st.integers(0, 60)), st.integers(1, 3), st.integers(0, 70))
def test_codes_ignore_brightness_and_contrast(grey, gain, offset):
    assert np.array_equal(lbp_codes(grey), lbp_codes(grey * np.uint8(gain) + np.uint8(offset)))


def test_the_scan_scores_a_window_as_its_histograms_would():
    model = LbpModel.load(DETECTORS["lbp"].shipped_model)
    codes = np.random.default_rng(2).integers(0, 256, (28, 30), np.uint8)
    no_floors = np.full_like(model.floors, -np.inf)
    hits = slide(codes, model.regions, model.weights, model.votes, no_floors)
    assert [hit[:2] for hit in hits] == [(x, y) for y in (0, 2, 4) for x in (0, 2, 4, 6)]
    for left, top, score in hits:
        expected = 0.0
        for (x, y, width, height), weights, votes in zip(
            model.regions, model.weights, model.votes, strict=True
        ):
            histogram = np.bincount(
                codes[top + y :, left + x :][:height, :width].ravel(), minlength=256
            )
            expected += votes[int(np.clip(histogram @ weights, 0, VOTES - 1))]
        assert score == pytest.approx(expected, abs=1e-3)


def test_the_pyramid_leaves_no_size_more_than_a_tenth_from_a_level():
    grey = np.zeros((480, 640), np.uint8)
    lengths_px = [APERTURE_PX * level.size_px[1] for level in levels(grey, whole_frame(grey))]
    for length_px in np.geomspace(11, 280, 60):
        assert np.abs(np.log(np.divide(lengths_px, length_px))).min() < np.log(1.11)


@quick
@given(st.floats(-300, 400), st.floats(-300, 400), st.floats(0, 500), st.floats(0, 400))
def test_any_region_gives_levels_that_lie_on_the_frame(x_px, y_px, side_px, length_px):
    region = Region(box=Box(x_px, y_px, side_px, side_px), length_px=(length_px / 2, length_px))
    for level in levels(np.zeros((120, 160), np.uint8), region):
        far_px = np.add(level.origin_px, np.multiply(level.codes.shape[::-1], level.size_px))
        overhang_px = 3 * np.array(level.size_px) + 1e-6
        assert (level.origin_px >= -overhang_px).all()
        assert (far_px <= (160, 120) + overhang_px).all()
