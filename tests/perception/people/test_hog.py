import os
import subprocess

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage.data import astronaut

from benchmarks import opencv_peer
from cranelab.perception.people import reference
from cranelab.perception.people.cues import describe, mirrored_features
from cranelab.perception.people.hog import HOG_VALUES, hog_blocks

quick = settings(max_examples=20, deadline=None, derandomize=True)
PHOTOGRAPH = astronaut()[20:196, 150:278].copy()
WEIGHTS = reference.trilinear_weights()


def plain_blocks(image, weights=WEIGHTS):
    return reference.blocks(*reference.gradients(image, 0, 0, *image.shape[1::-1]), weights)


def features(image, row=1, column=1):
    return describe(image, hog_blocks(image), np.array([row]), np.array([column]))[0].astype(int)


def test_the_reference_is_opencvs_descriptor():
    try:
        opencv_peer.install()
    except subprocess.CalledProcessError:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"pip cannot fetch {opencv_peer.PEER}")
    corners = [(0, 0), (24, 16), (64, 48)]  # the first and last touch the image's edges
    script = (
        "hog = cv2.HOGDescriptor()\n"
        f"answer = hog.compute(given['image'], (8, 8), (0, 0), {corners}).ravel().tolist()"
    )
    # It runs down blocks and cells first, and we across.
    theirs = np.reshape(opencv_peer.ask(script, image=PHOTOGRAPH), (3, 7, 15, 2, 2, 9))
    theirs = theirs.transpose(0, 2, 1, 4, 3, 5).reshape(3, HOG_VALUES)
    ours = np.array([reference.descriptor(PHOTOGRAPH, *corner, WEIGHTS) for corner in corners])
    # Its arctangent is approximate, and it breaks a tie between channels in another order.
    assert np.abs(ours - theirs).mean() < 2e-4
    assert np.quantile(np.abs(ours - theirs), 0.99) < 2e-3


@quick
@given(height=st.integers(16, 50), width=st.integers(16, 90), seed=st.integers(0, 999))
def test_the_fast_path_is_the_reference_with_one_weight_for_each_sub_cell(height, width, seed):
    rng = np.random.default_rng(seed)
    image = cv2.blur(rng.integers(0, 256, (height, width, 3), np.uint8), (2, 2))
    centres_px = np.arange(16) + 0.5
    first = np.maximum(1 - abs(centres_px - 4) / 8, 0) * np.exp(-((centres_px - 8) ** 2) / 32)
    stepped = np.repeat(first.reshape(4, 4).mean(axis=1), 4)
    expected = 255 * plain_blocks(image, np.array([stepped, stepped[::-1]]))
    blocks = hog_blocks(image)
    assert np.abs(blocks.vectors - expected).max() < 0.7  # half a step is rounding
    assert (blocks.planes.transpose(1, 2, 0) == blocks.vectors).all()


def test_sub_cells_change_the_descriptor_far_less_than_a_shift_of_two_pixels():
    exact = plain_blocks(PHOTOGRAPH)
    shifted = plain_blocks(np.roll(PHOTOGRAPH, (2, 2), (0, 1)))
    error = np.linalg.norm(hog_blocks(PHOTOGRAPH).vectors / 255 - exact)
    assert error < 0.5 * np.linalg.norm(shifted - exact)
    assert error < 0.15 * np.linalg.norm(exact)


@pytest.mark.parametrize("index", range(9))
def test_stripes_vote_for_the_bin_of_their_gradient(index):
    angle_rad, (y, x) = np.radians(20 * index + 10), np.mgrid[:32, :32]
    image = np.full((32, 32, 3), 90, np.uint8)
    image[..., index % 3] = 128 + 90 * np.sin(0.3 * (x * np.cos(angle_rad) + y * np.sin(angle_rad)))
    assert (hog_blocks(image).vectors[1, 1].reshape(4, 9).argmax(axis=1) == index).all()


def test_the_reference_scores_each_window_where_it_lies():
    svm = np.random.default_rng(1).normal(size=HOG_VALUES)
    scores = reference.window_scores(PHOTOGRAPH, WEIGHTS, svm, 2.0)
    assert scores.shape == (7, 9)
    assert scores[2, 5] == pytest.approx(plain_blocks(PHOTOGRAPH)[2:17, 5:12].ravel() @ svm + 2)


@pytest.mark.parametrize("shape", [(15, 40, 3), (40, 15, 3), (40, 40), (40, 40, 4)])
def test_an_image_that_the_compiled_loops_would_overrun_is_refused(shape):
    with pytest.raises(ValueError, match="RGB bytes"):
        hog_blocks(np.zeros(shape, np.uint8))


def test_mirroring_a_window_only_reorders_its_features():
    patch = PHOTOGRAPH[:144, :80].copy()
    mirrored = features(patch[:, ::-1].copy())
    assert np.abs(mirrored - features(patch)[mirrored_features()]).max() <= 1
    assert np.abs(mirrored - features(patch)).mean() > 10


def test_the_light_map_is_the_windows_own_thumbnail():
    window = PHOTOGRAPH[24:152, 40:104].astype(float)
    light = np.sqrt(window.reshape(32, 4, 16, 4, 3).mean(axis=(1, 3))).mean(axis=2).ravel()
    ours = features(PHOTOGRAPH, 3, 5)[HOG_VALUES : HOG_VALUES + 512]
    assert np.corrcoef(light, ours)[0, 1] > 0.995  # the brightest are clipped


def test_fog_changes_the_colour_maps_little():
    clear = features(PHOTOGRAPH)[HOG_VALUES:]
    foggy = features((0.2 * PHOTOGRAPH + 130).astype(np.uint8))[HOG_VALUES:]
    assert np.corrcoef(clear, foggy)[0, 1] > 0.9
    assert foggy.std() == pytest.approx(clear.std(), rel=0.2)
