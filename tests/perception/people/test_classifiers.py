"""The compiled classifiers and the fusion, against the same sums done plainly."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from cranelab.perception.people.cascade import Cascade, survivors
from cranelab.perception.people.forest import Forest, log_odds
from cranelab.perception.people.fusion import fuse
from cranelab.perception.people.linear import Linear, outputs

quick = settings(max_examples=20, deadline=None, derandomize=True)
sizes = {"rows": st.integers(1, 9), "columns": st.integers(1, 40), "seed": st.integers(0, 999)}


def random_blocks(rows, columns, rng):
    """And each window's values."""
    vectors = rng.integers(0, 256, (rows + 14, columns + 6, 36), np.uint8)
    return vectors, sliding_window_view(vectors, (15, 7, 36)).reshape(rows, columns, -1)


@quick
@given(share=st.sampled_from([0.05, 0.5, 1]), **sizes)
def test_the_cascade_passes_the_wanted_windows_that_clear_every_floor(share, rows, columns, seed):
    rng = np.random.default_rng(seed)
    vectors, windows = random_blocks(rows, columns, rng)
    cascade = Cascade(
        features=rng.integers(0, 3780, (9, 3), np.uint16),
        splits=rng.integers(60, 200, (9, 3), np.uint8),
        votes=rng.integers(-200, 200, (9, 8), np.int16),
        stage_ends=np.array([2, 5, 9], np.uint16),
        floors=np.array([0, 50, 0], np.int16),
    )
    wanted = rng.random((rows, columns)) < share
    outcomes = (windows[..., cascade.features] > cascade.splits) @ (1, 2, 4)
    sums = cascade.votes[np.arange(9), outcomes].cumsum(axis=2)[..., [1, 4, 8]]
    alive = np.logical_and.accumulate(sums >= cascade.floors, axis=2) & wanted[..., None]
    *passed, left = survivors(cascade, vectors.transpose(2, 0, 1).copy(), wanted)
    np.testing.assert_array_equal(passed, alive[..., -1].nonzero())
    assert left.tolist() == alive.sum(axis=(0, 1)).tolist()


@quick
@given(**sizes)
def test_the_svm_is_a_dot_product_with_the_window(rows, columns, seed):
    rng = np.random.default_rng(seed)
    vectors, windows = random_blocks(rows, columns, rng)
    linear = Linear(rng.normal(0, 1e-3, (2, 3780)).astype("f4"), np.array([1, -2], "f4"))
    places = rng.integers(rows, size=5), rng.integers(columns, size=5)
    expected = windows[places] @ linear.weights.T.astype(float) + linear.biases
    np.testing.assert_allclose(outputs(linear, vectors, *places), expected, atol=1e-3)


def test_the_forest_sums_the_leaves_that_a_window_reaches():
    rng = np.random.default_rng(1)
    forest = Forest(
        rng.integers(0, 50, (70, 63), np.uint16),
        rng.integers(0, 256, (70, 63), np.uint8),
        rng.normal(0, 0.1, (70, 64)).astype("f4"),
    )
    windows, expected = rng.integers(0, 256, (6, 50), np.uint8), np.zeros(6)
    for index, window in enumerate(windows):
        for features, splits, votes in zip(*forest, strict=True):
            node = 0
            while node < 63:
                node = 2 * node + (2 if window[features[node]] > splits[node] else 1)
            expected[index] += votes[node - 63]
    np.testing.assert_allclose(log_odds(forest, windows), expected, atol=1e-5)


def cloud(x_px, y_px, height_px, count, rng):
    spread = (0.03 * height_px, 0.04 * height_px, 0.06, 0.06)
    return rng.normal((x_px, y_px, np.log(height_px), np.log(0.4 * height_px)), spread, (count, 4))


@quick
@given(height_px=st.floats(48, 600), seed=st.integers(0, 999))
def test_two_people_side_by_side_fuse_into_two_at_their_own_middles(height_px, seed):
    rng, apart_px = np.random.default_rng(seed), 0.35 * height_px
    bodies = np.vstack([cloud(x_px, 90, height_px, 40, rng) for x_px in (0, apart_px)])
    fused, _, leaders = fuse(bodies, np.repeat([0.5, 1.0], 40))
    np.testing.assert_allclose(fused[:, :2], [(apart_px, 90), (0, 90)], atol=0.03 * height_px)
    np.testing.assert_allclose(np.exp(fused[:, 2]), height_px, rtol=0.04)
    assert (leaders // 40).tolist() == [1, 0]


def test_a_leg_inside_a_stronger_body_is_dropped():
    rng = np.random.default_rng(1)
    bodies = np.vstack((cloud(0, 0, 200, 9, rng), cloud(15, 50, 90, 9, rng)))
    [body], _, _ = fuse(bodies, np.repeat([1.0, 0.6], 9))
    assert np.exp(body[2]) == pytest.approx(200, rel=0.05)


def test_many_windows_outscore_one_as_good():
    bodies = np.array([[0, 0, 4.6, 3.7]] + [[500, 0, 4.6, 3.7]] * 8)
    fused, scores, _ = fuse(bodies, np.ones(9))
    assert (fused[0, 0], scores[1]) == (pytest.approx(500), 1)
    assert scores[0] > 1.2


def test_nothing_fuses_into_nothing():
    assert [len(part) for part in fuse(np.zeros((0, 4)), np.zeros(0))] == [0, 0, 0]
