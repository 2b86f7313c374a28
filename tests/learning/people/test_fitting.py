"""Trees, boosting and the linear fits, against scikit-learn's exact solvers and known answers."""

import itertools

import numpy as np
import pytest
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from cranelab.learning.people import boosting, linear
from cranelab.learning.people.trees import grow, votes_of
from cranelab.perception.people.cascade import survivors
from cranelab.perception.people.cues import FEATURES, mirrored_features
from cranelab.perception.people.forest import log_odds


def four_leaves(seed):
    rng = np.random.default_rng(seed)
    columns = rng.integers(0, 128, (12, 600), np.uint8)
    odds = rng.normal(size=12) ** 3 @ (columns / 64 - 1) + (columns[0] > 90) * (columns[1] / 30)
    signs, weights = np.sign(odds + rng.normal(size=600)), rng.uniform(0.1, 1, 600)
    every = {"samples": np.arange(600), "features": np.arange(12)[::-1].copy()}
    tree = grow(columns, signs * weights, weights, **every, leaves=4, depth=3, damping=1e-9)
    return columns, signs, weights, tree


@pytest.mark.parametrize("seed", range(6))
def test_a_tree_of_four_leaves_is_scikit_learns_cart(seed):
    columns, signs, weights, tree = four_leaves(seed)
    cart = DecisionTreeClassifier(max_leaf_nodes=4).fit(columns.T // 2, signs, weights)
    expected = 2 * cart.predict_proba(columns.T // 2)[:, 1] - 1
    np.testing.assert_allclose(votes_of(tree, columns), expected, atol=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_a_trees_table_votes_as_the_tree_does(seed):
    columns, _, _, tree = four_leaves(seed)
    tree = tree._replace(votes=np.round(256 * tree.votes))
    features, splits, votes = boosting.as_table(tree)
    assert (votes[(splits < columns[features].T) @ (1, 2, 4)] == votes_of(tree, columns)).all()


def two_classes(count, rng):
    """People are a little higher in a band of features that is its own mirror image."""
    windows = rng.integers(0, 90, (count, FEATURES), np.uint8)
    is_person = np.arange(count) % 2 == 0
    windows[is_person, 1008:1260] += 22
    return windows, is_person


def test_the_cascade_keeps_new_people_and_rejects_the_rest():
    rng = np.random.default_rng(1)
    windows, is_person = two_classes(1500, rng)
    cascade = boosting.boost_cascade(windows.T.copy(), is_person, np.zeros(1500, bool), rng)
    assert (len(cascade.floors), len(cascade.votes)) == (5, 110)
    new, is_person = two_classes(400, rng)
    planes = new[:, :3780].reshape(-1, 15, 7, 36).transpose(0, 3, 1, 2).copy()
    passed = np.array([survivors(cascade, its, np.ones((1, 1), bool))[2][-1] for its in planes])
    assert passed[is_person].mean() > 0.8
    assert passed[~is_person].mean() < 0.02


def test_the_forest_parts_new_windows_and_sees_a_mirror_image_alike():
    rng = np.random.default_rng(1)
    windows, is_person = two_classes(800, rng)
    forest = boosting.boost_forest(windows.T.copy(), is_person, 60, rng)
    new, is_person = two_classes(200, rng)
    odds = log_odds(forest, new)
    assert ((odds > 0) == is_person).mean() > 0.97
    np.testing.assert_allclose(
        log_odds(forest, new[:, mirrored_features()].copy()), odds, atol=1e-4
    )


def test_the_svm_is_liblinears():
    rng = np.random.default_rng(1)
    windows, is_person = two_classes(1000, rng)
    ours = linear.fit_svm(windows[is_person], windows[~is_person], rng)
    values = windows[:, :3780] / 255
    exact = LinearSVC(C=linear.SVM_C, loss="hinge").fit(values - values.mean(axis=0), is_person)
    new = two_classes(100, rng)[0][:, :3780]
    expected = exact.decision_function(new / 255 - values.mean(axis=0))
    np.testing.assert_allclose(new @ ours.weights[0] + ours.biases, expected, atol=0.08)


def test_the_box_fit_recovers_a_linear_law():
    rng = np.random.default_rng(1)
    causes = rng.uniform(-1, 1, (400, 4))
    windows = (128 + causes @ rng.uniform(-30, 30, (4, 3780))).astype(np.uint8)
    fit = linear.fit_box(windows[:300], causes[:300] + (0, 1, 2, 3))
    for row, cause in itertools.islice(zip(windows, causes, strict=True), 300, None):
        assert fit.weights @ row + fit.biases == pytest.approx(cause + (0, 1, 2, 3), abs=0.1)
