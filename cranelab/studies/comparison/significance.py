"""Whether a measure changed between paired runs by more than chance would change it."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from cranelab.core.units import Floats
from cranelab.studies.comparison.measures import Measure

MIN_PAIRS = 8  # fewer could not show by ranks even that every run got worse
MIN_TESTED_PAIRS = 3  # in which a gross change can still show
_T_TEST_SHARE = 0.15  # of a measure's chance of a false alarm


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
    if len(old) < MIN_TESTED_PAIRS:
        return Change(sign, is_large, 1.0)
    if measure.is_verdict:  # the sign test, which for a yes or no is McNemar's exact one
        along = np.count_nonzero(sign * changed > 0)
        by_ranks = stats.binomtest(along, changed.size, alternative="greater").pvalue
    else:
        # Left to choose, SciPy lists every change of signs where a few pairs have ties.
        method = "exact" if changed.size <= 50 else "approx"
        by_ranks = stats.wilcoxon(sign * changed, alternative="greater", method=method).pvalue
    by_size = _t_test_p(old, new, sign * measure.sign)
    p_value = min(by_ranks / (1 - _T_TEST_SHARE), by_size / _T_TEST_SHARE, 1.0)
    return Change(sign, is_large, float(p_value))


def _t_test_p(old: Floats, new: Floats, direction: int) -> float:
    """Paired, and of ratios if it can be. Ranks give n pairs no p under 2⁻ⁿ, however far apart."""
    in_ratios = min(old.min(), new.min()) > 0
    moves = direction * (np.log(new / old) if in_ratios else new - old)
    if not (standard_error := moves.std(ddof=1) / np.sqrt(len(moves))):
        return 0.25 ** len(moves)  # at worst, each pair is two tosses of a coin
    return float(stats.t.sf(moves.mean() / standard_error, len(moves) - 1))
