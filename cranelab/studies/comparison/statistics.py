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
from cranelab.studies.comparison.reading import NO_SEED, Key, Measured, read_runs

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
    broken: list[str]  # no chance explains these: a run with no verdict, an eval or a replay
    differences: list[Difference]


@dataclass(frozen=True, slots=True, kw_only=True)
class Strictness:
    alpha: float = USUAL_ALPHA  # the chance of any false alarm, over all the tests together
    tolerance: float = USUAL_TOLERANCE  # a metric may worsen by this share
    allow_missing: bool = False  # whether B may lack runs that A has


class _Test(NamedTuple):
    difference: Difference
    sign: int  # 1 if it got worse
    change: float  # in that direction, as a share of what it was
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
    both = sorted(before.keys() & after.keys())
    shared = [key for key in both if key[2] != NO_SEED]
    if len(shared) < LEAST_PAIRS:
        cause = f"they share {len(shared)} runs of the same case and seed"
        raise InputError(f"{cause}, and no worsening could show in fewer than {LEAST_PAIRS}")
    if (missing := _unpaired(before, after)) and not strictness.allow_missing:
        which = f"{sum(missing.values())} of A's runs, of {', '.join(list(missing)[:5])}"
        raise InputError(f"B lacks {which}; if that is meant, add --allow-missing")
    broken = [
        _named(key, after[key])
        for key in both
        if after[key].get("no verdict", 0) > before[key].get("no verdict", 0)
        or (key[2] == NO_SEED and before[key]["passed"] > after[key]["passed"])
    ]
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
    for one, sign, change, weight in tests:
        large = one.measure in _YES_OR_NO or change > strictness.tolerance
        if one.verdict != "same" and one.p_value <= strictness.alpha * weight / total:
            one.verdict = ("worse" if sign > 0 else "better") if large else "tolerated"
    return Comparison(
        worse=bool(broken) or any(test.difference.verdict == "worse" for test in tests),
        pairs=len(shared),
        only_before=missing,
        only_after=_unpaired(after, before),
        newly_failed=[
            _named(key, after[key])
            for key in sorted(shared, key=lambda key: not after[key]["collision"])
            if before[key]["passed"] and not after[key]["passed"]
        ],
        broken=broken,
        differences=[test.difference for test in tests],
    )


def _tested(
    case: str,
    measure: str,
    keys: Sequence[Key],
    before: Mapping[Key, Measured],
    after: Mapping[Key, Measured],
) -> tuple[Difference, int, float] | None:
    keys = [key for key in keys if measure in before[key] and measure in after[key]]
    if len(keys) < LEAST_PAIRS:
        return None
    old, new = (np.array([runs[key][measure] for key in keys], float) for runs in (before, after))
    worsenings = _MEASURES[measure][0] * (new - old)
    moved, changed = np.count_nonzero(worsenings), worsenings[worsenings != 0]
    # By ranks, as the test goes: one wild run must not turn it round.
    sign = 1 if np.sign(changed) @ stats.rankdata(np.abs(changed)) > 0 else -1
    change = max(
        sign * middle(worsenings) / max(abs(middle(old)), 1e-12) for middle in (np.mean, np.median)
    )
    if not moved:
        p_value = 1.0
    elif measure in _YES_OR_NO:  # McNemar's exact test
        count = np.count_nonzero(sign * worsenings > 0)
        p_value = stats.binomtest(count, moved, alternative="greater").pvalue
    else:
        p_value = stats.wilcoxon(sign * changed, alternative="greater").pvalue
    difference = Difference(
        case=case,
        measure=measure,
        pairs=len(keys),
        before=old.mean(),
        after=new.mean(),
        p_value=p_value,
        verdict="noise" if moved else "same",
    )
    return difference, sign, float(change)


def _named(key: Key, run: Measured) -> str:
    notes = "".join(f": {name}" for name in ("collision", "no verdict") if run.get(name))
    return f"{key[0]}{key[1]}" + f", seed {key[2]}" * (key[2] != NO_SEED) + notes


def _unpaired(runs: Mapping[Key, Measured], others: Mapping[Key, Measured]) -> dict[str, int]:
    return dict(sorted(Counter(key[0] for key in runs.keys() - others.keys()).items()))
