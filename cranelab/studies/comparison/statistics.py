"""What `cranelab compare` does: is B worse than A, by more than chance would make it?"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel
from scipy import stats

from cranelab.core.errors import InputError
from cranelab.studies.comparison.reading import Key, Measured, read_runs

ALL_CASES = "all cases"
LEAST_PAIRS = 8  # fewer could not show even that every run got worse
USUAL_ALPHA, USUAL_TOLERANCE = 0.04, 0.01

# How the chance of a false alarm is shared out. The sign is that of a worsening.
_MEASURES = {
    "passed": (-1, 0.2),
    "collision": (1, 0.05),
    "corner_error_mm": (1, 0.5),
    "time_s": (1, 0.1),
    "touchdown_speed_mps": (1, 0.025),
    "residual_sway_mm": (1, 0.025),
    "travel_sway_mm": (1, 0.025),
    "false_stops": (1, 0.025),
    "reaction_s": (1, 0.025),
    "closest_moving_m": (-1, 0.025),
}
_YES_OR_NO = ("passed", "collision")


class Difference(BaseModel):
    case: str
    measure: str
    pairs: int
    before: float  # the means
    after: float
    p_value: float  # one-sided, in the direction in which it moved
    verdict: Literal["worse", "better", "tolerated", "noise", "same"]


class Comparison(BaseModel):
    format: Literal[1] = 1
    worse: bool
    pairs: int
    only_before: dict[str, int]  # runs without a partner, by case
    only_after: dict[str, int]
    newly_failed: list[str]
    differences: list[Difference]


@dataclass(frozen=True, slots=True, kw_only=True)
class Strictness:
    alpha: float = USUAL_ALPHA  # the chance of any false alarm, over all the tests together
    tolerance: float = USUAL_TOLERANCE  # a metric's mean may worsen by this share


class _Test(NamedTuple):
    difference: Difference
    sign: int  # 1 if it got worse
    weight: float


def compare(
    before: str | Path,
    after: str | Path,
    strictness: Strictness = Strictness(),
) -> Comparison:
    """Each is a folder of a suite, a sweep or a run, or of several. Raises `InputError`."""
    return compare_runs(read_runs(Path(before)), read_runs(Path(after)), strictness)


def compare_runs(
    before: Mapping[Key, Measured], after: Mapping[Key, Measured], strictness: Strictness
) -> Comparison:
    if not (0 < strictness.alpha <= 0.5 and 0 <= strictness.tolerance < math.inf):
        raise InputError("--alpha is over 0 and at most 0.5, and --tolerance is 0 or more")
    shared = sorted(before.keys() & after.keys())
    if len(shared) < LEAST_PAIRS:
        cause = f"they share {len(shared)} runs of the same case and seed"
        raise InputError(f"{cause}, and no worsening could show in fewer than {LEAST_PAIRS}")
    cases = defaultdict(list)
    for key in shared:
        cases[key[0]].append(key)
    groups = {name: keys for name, keys in cases.items() if len(keys) >= LEAST_PAIRS}
    shares = dict.fromkeys(groups, 1.0)
    if len(cases) > 1:  # a change that is slight in each may be plain in all
        groups, shares = {ALL_CASES: shared} | groups, {ALL_CASES: max(len(groups), 1)} | shares
    tests = [
        _Test(*tested, weight * shares[name])
        for name, keys in groups.items()
        for measure, (_, weight) in _MEASURES.items()
        if (tested := _tested(name, measure, keys, before, after))
    ]
    # Bonferroni's bound holds however the measures depend on each other.
    total = sum(test.weight for test in tests if test.difference.verdict != "same")
    for one, sign, weight in tests:
        large = one.measure in _YES_OR_NO or (
            abs(one.after - one.before) > strictness.tolerance * abs(one.before)
        )
        if one.verdict != "same" and one.p_value <= strictness.alpha * weight / total:
            one.verdict = ("worse" if sign > 0 else "better") if large else "tolerated"
    return Comparison(
        worse=any(test.difference.verdict == "worse" for test in tests),
        pairs=len(shared),
        only_before=_unpaired(before, after),
        only_after=_unpaired(after, before),
        newly_failed=[
            f"{key[0]}{key[1]}, seed {key[2]}" + ": a collision" * bool(after[key]["collision"])
            for key in sorted(shared, key=lambda key: not after[key]["collision"])
            if before[key]["passed"] and not after[key]["passed"]
        ],
        differences=[test.difference for test in tests],
    )


def _tested(
    case: str,
    measure: str,
    keys: Sequence[Key],
    before: Mapping[Key, Measured],
    after: Mapping[Key, Measured],
) -> tuple[Difference, int] | None:
    keys = [key for key in keys if measure in before[key] and measure in after[key]]
    if len(keys) < LEAST_PAIRS:
        return None
    old, new = (np.array([runs[key][measure] for key in keys], float) for runs in (before, after))
    worsenings = _MEASURES[measure][0] * (new - old)
    moved, sign = np.count_nonzero(worsenings), 1 if worsenings.sum() > 0 else -1
    if not moved:
        p_value = 1.0
    elif measure in _YES_OR_NO:  # McNemar's exact test
        count = np.count_nonzero(sign * worsenings > 0)
        p_value = stats.binomtest(count, moved, alternative="greater").pvalue
    else:
        p_value = stats.wilcoxon(sign * worsenings[worsenings != 0], alternative="greater").pvalue
    difference = Difference(
        case=case,
        measure=measure,
        pairs=len(keys),
        before=old.mean(),
        after=new.mean(),
        p_value=p_value,
        verdict="noise" if moved else "same",
    )
    return difference, sign


def _unpaired(runs: Mapping[Key, Measured], others: Mapping[Key, Measured]) -> dict[str, int]:
    return dict(sorted(Counter(key[0] for key in runs.keys() - others.keys()).items()))
