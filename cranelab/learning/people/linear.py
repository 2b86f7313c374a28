"""The linear SVM, and the ridge regression that tightens a window's box."""

from collections.abc import Iterable

import numpy as np
from sklearn.linear_model import Ridge, SGDClassifier

from cranelab.core.units import Floats, Pixels
from cranelab.perception.people.hog import FULL_SCALE, HOG_VALUES
from cranelab.perception.people.linear import Linear

SVM_C = 0.01  # Dalal and Triggs's soft margin
_EPOCHS, _MIN_STEPS = 4, 100_000
_MAX_PEOPLE, _MAX_OTHERS = 30_000, 60_000  # windows, to bound the memory
_RIDGE = 100.0


def fit_svm(people: Pixels, others: Pixels, rng: np.random.Generator) -> Linear:
    """By averaged stochastic descent, which needs a sixth of LIBLINEAR's memory."""
    sides = [
        its[np.sort(rng.permutation(len(its))[:most]), :HOG_VALUES]
        for its, most in ((people, _MAX_PEOPLE), (others, _MAX_OTHERS))
    ]
    values, means = _centred(np.concatenate(sides))
    svm = SGDClassifier(
        alpha=1 / (SVM_C * len(values)),
        max_iter=max(_EPOCHS, _MIN_STEPS // len(values)),
        tol=None,
        average=len(values),  # from the second epoch
        random_state=int(rng.integers(2**31)),
    ).fit(values, np.arange(len(values)) < len(sides[0]))
    return _for_bytes(svm.coef_, svm.intercept_, means)


def fit_box(windows: Pixels, changes: Floats) -> Linear:
    values, means = _centred(windows)
    ridge = Ridge(_RIDGE, solver="cholesky", copy_X=False).fit(values, changes.astype(np.float32))
    return _for_bytes(ridge.coef_, ridge.intercept_, means)


def stacked(parts: Iterable[Linear]) -> Linear:
    return Linear(*map(np.concatenate, zip(*parts, strict=True)))


def _centred(windows: Pixels) -> tuple[Floats, Floats]:
    values = np.multiply(windows[:, :HOG_VALUES], 1 / FULL_SCALE, dtype=np.float32)
    means = values.mean(axis=0)
    values -= means
    return values, means


def _for_bytes(weights: Floats, biases: Floats, means: Floats) -> Linear:
    return Linear(
        np.ascontiguousarray(weights / FULL_SCALE, np.float32),
        (biases - weights @ means).astype(np.float32),
    )
