"""Whether a measure changed between paired runs by more than chance would change it."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from cranelab.core.units import Floats
from cranelab.studies.comparison.measures import Measure

MIN_PAIRS = 8  # fewer could not show even that every run got worse


class Change(NamedTuple):
    sign: int  # 1 if it got worse, and 0 if no pair differs
    is_large: bool
    p_value: float  # one-sided, in the direction in which it moved


def change(old: Floats, new: Floats, measure: Measure, tolerance: float) -> Change:
    """`tolerance` is the share by which a metric's mean and median may move."""
    worsenings = measure.sign * (new - old)
    changed = worsenings[worsenings != 0]
    if not changed.size:
        return Change(0, False, 1.0)
    # By ranks, as the test goes: one wild run must not turn it round.
    sign = 1 if np.sign(changed) @ stats.rankdata(np.abs(changed)) > 0 else -1
    is_large = measure.is_verdict or any(
        sign * middle(worsenings) > max(tolerance * abs(middle(old)), measure.resolution)
        for middle in (np.mean, np.median)
    )
    if len(old) < MIN_PAIRS:
        return Change(sign, is_large, 1.0)
    along = np.count_nonzero(sign * changed > 0)
    if measure.is_verdict:  # the sign test, which for a yes or no is McNemar's exact one
        p_value = stats.binomtest(along, changed.size, alternative="greater").pvalue
    else:
        # Left to choose, SciPy lists every change of signs where a few pairs have ties.
        method = "exact" if changed.size <= 50 else "approx"
        p_value = stats.wilcoxon(sign * changed, alternative="greater", method=method).pvalue
    if along == len(old):
        p_value = min(p_value, _unanimous_p(old, new))
    return Change(sign, is_large, float(p_value))


def _unanimous_p(old: Floats, new: Floats) -> float:
    """By a paired t-test. Ranks cannot give n pairs a p under 2⁻ⁿ, however far each has moved."""
    in_ratios = min(old.min(), new.min()) > 0
    moves = np.abs(np.log(new / old) if in_ratios else new - old)
    standard_error = moves.std(ddof=1) / np.sqrt(len(moves))
    return float(stats.t.sf(moves.mean() / standard_error, len(moves) - 1)) if standard_error else 0
