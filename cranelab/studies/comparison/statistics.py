"""What `cranelab compare` does: is B worse than A?"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel

from cranelab.core.errors import InputError
from cranelab.results.result import figure
from cranelab.studies.comparison import pairing
from cranelab.studies.comparison.measures import (
    BY_HARM,
    HARM,
    INCIDENTS,
    NO_VERDICT,
    PASSED,
    Measured,
    measure,
)
from cranelab.studies.comparison.reading import NO_SEED, Key, Runs, read_runs
from cranelab.studies.comparison.significance import MIN_PAIRS, MIN_TESTED_PAIRS, Change, change

ALL_CASES = "all cases"
USUAL_ALPHA, USUAL_TOLERANCE = 0.04, 0.01


class Difference(BaseModel):
    case: str
    measure: str
    pairs: int
    before: float  # the means
    after: float
    p_value: float  # one-sided, in the direction in which it moved
    verdict: Literal["worse", "better", "tolerated", "noise", "too few", "same"]


class Comparison(BaseModel):
    format: Literal[1] = 1
    worse: bool
    pairs: int
    paired_names: dict[str, str] = {}  # A's name for each case that B calls otherwise
    only_before: dict[str, int]  # runs without a partner, by case
    only_after: dict[str, int]
    newly_failed: list[str]
    broken: list[str]  # no chance explains these: a run with no verdict, an eval or a replay
    setbacks: list[str] = []  # worse by their count, unless chance is allowed for
    differences: list[Difference]


@dataclass(frozen=True, slots=True, kw_only=True)
class Strictness:
    alpha: float = USUAL_ALPHA  # the chance of any false alarm, over all the tests together
    tolerance: float = USUAL_TOLERANCE  # a metric may worsen by this share
    allow_missing: bool = False  # whether B may lack runs that A has
    allow_chance: bool = False  # whether B may have the setbacks that chance could explain


def compare(
    before: str | Path,
    after: str | Path,
    strictness: Strictness = Strictness(),
    pairs: Sequence[str] = (),
) -> Comparison:
    """Each is a folder of a suite, a sweep or a run, or of several. Raises `InputError`."""
    old, new = read_runs(Path(before)), read_runs(Path(after))
    names = pairing.paired_names(old, new, pairs)
    found = compare_runs(old, pairing.renamed(new, names), strictness)
    return found.model_copy(update={"paired_names": names})


def compare_runs(before: Runs, after: Runs, strictness: Strictness) -> Comparison:
    if not (0 < strictness.alpha <= 0.5 and 0 <= strictness.tolerance < math.inf):
        raise InputError("--alpha is over 0 and at most 0.5, and --tolerance is 0 or more")
    both = sorted(before.keys() & after.keys())
    seeded = [key for key in both if key[2] != NO_SEED]
    judged = [key for key in seeded if PASSED in before[key] and PASSED in after[key]]
    cases: dict[str, list[Key]] = defaultdict(list)
    for key in judged:
        cases[key[0]].append(key)
    broken = list(_broken(before, after, strictness.tolerance))
    setbacks = list(_setbacks(before, after, seeded, cases))
    is_plainly_worse = bool(broken or (setbacks and not strictness.allow_chance))
    if len(judged) < MIN_PAIRS and not (both and is_plainly_worse):
        cause = f"they share {len(judged)} runs of the same case and seed that have a verdict"
        need = f"no worsening could show in fewer than {MIN_PAIRS}"
        raise InputError(f"{cause}, and {need}{pairing.why_unpaired(before, after)}")
    if (missing := pairing.unpaired(before, after)) and not strictness.allow_missing:
        which = f"{sum(missing.values())} of A's runs, of {', '.join(list(missing)[:5])}"
        cure = f"if that is meant, add --allow-missing{pairing.why_unpaired(before, after)}"
        raise InputError(f"B lacks {which}; {cure}")
    differences = _differences(before, after, cases, strictness)
    return Comparison(
        worse=is_plainly_worse or any(one.verdict == "worse" for one in differences),
        pairs=len(seeded),
        only_before=missing,
        only_after=pairing.unpaired(after, before),
        newly_failed=[
            _named(key, after[key])
            for key in sorted(judged, key=lambda key: -after[key].get(HARM, 0))
            if before[key][PASSED] > after[key][PASSED]
        ],
        broken=broken,
        setbacks=setbacks,
        differences=differences,
    )


def _broken(before: Runs, after: Runs, tolerance: float) -> Iterator[str]:
    """Runs of B with no verdict; and evals and replays, in which nothing is left to chance."""
    for key, run in sorted(after.items()):
        if NO_VERDICT in run:
            yield _named(key, run)
        elif key[2] == NO_SEED:
            for name, old in before.get(key, {}).items():
                if name != NO_VERDICT and _is_worse(name, old, new := run.get(name), tolerance):
                    yield f"{key[0]}: {name} went from {figure(old)} to {figure(new)}"


def _is_worse(name: str, old: float, new: float | None, tolerance: float) -> bool:
    if new is None:
        return old != 0  # stored replays say that nothing moved where nothing was searched
    moved = change(np.array([old], float), np.array([new], float), measure(name), tolerance)
    return moved.sign > 0 and moved.is_large


def _setbacks(
    before: Runs, after: Runs, keys: Sequence[Key], cases: Mapping[str, Sequence[Key]]
) -> Iterator[str]:
    """More incidents in all, and a case that lost most of its runs or has too few for a test."""

    def totals(name: str, keys: Sequence[Key]) -> list[float]:
        return [sum(runs[key].get(name, 0) for key in keys) for runs in (before, after)]

    for name in INCIDENTS:
        old, new = totals(name, keys)
        if new > old:
            yield f"{name}: {new:g}, from {old:g}"
    for case, its in cases.items():
        (old, new), (old_harm, new_harm) = totals(PASSED, its), totals(HARM, its)
        is_small = len(its) < MIN_PAIRS
        if old - new > (0 if is_small else len(its) / 2):
            yield f"{case}: {new:g} of {len(its)} passed, from {old:g}"
        elif is_small and new_harm > old_harm:
            yield f"{case}: a {HARM} of {new_harm:g} in all, from {old_harm:g}"


def _differences(
    before: Runs, after: Runs, cases: Mapping[str, Sequence[Key]], strictness: Strictness
) -> list[Difference]:
    groups = [(name, keys, 1.0) for name, keys in cases.items()]
    if len(cases) > 1:  # a change that is slight in each may be plain in all
        groups = [group for group in groups if len(group[1]) >= MIN_TESTED_PAIRS]
        everything = [key for keys in cases.values() for key in keys]
        groups.insert(0, (ALL_CASES, everything, max(len(groups), 1)))
    tests = [
        (*tested, share * measure(name).weight)
        for case, keys, share in groups
        for name in dict.fromkeys(name for key in keys for name in before[key])
        if (tested := _tested(case, name, keys, before, after, strictness.tolerance))
    ]
    # Bonferroni's bound holds however the measures depend on each other.
    total = sum(weight for one, _, weight in tests if one.verdict == "noise")
    for one, moved, weight in tests:
        if one.verdict == "noise" and one.p_value <= strictness.alpha * weight / total:
            one.verdict = "worse" if moved.sign > 0 else "better"
            one.verdict = one.verdict if moved.is_large else "tolerated"
    return [one for one, _, _ in tests]


def _tested(
    case: str, name: str, keys: Sequence[Key], before: Runs, after: Runs, tolerance: float
) -> tuple[Difference, Change] | None:
    pairs = [(before[key], after[key]) for key in keys]
    if measure(name).of_like_endings:
        pairs = [(old, new) for old, new in pairs if old.get(HARM) == new.get(HARM)]
    values = [(old[name], new[name]) for old, new in pairs if name in old and name in new]
    if not values:
        return None
    olds, news = np.array(values, float).T
    moved = change(olds, news, measure(name), tolerance)
    is_tested = len(values) >= MIN_TESTED_PAIRS
    difference = Difference(
        case=case,
        measure=name,
        pairs=len(values),
        before=olds.mean(),
        after=news.mean(),
        p_value=moved.p_value,
        verdict="same" if not moved.sign else "noise" if is_tested else "too few",
    )
    return difference, moved


def _named(key: Key, run: Measured) -> str:
    name = f"{key[0]}{key[1]}" if key[2] == NO_SEED else f"{key[0]}{key[1]}, seed {key[2]}"
    if NO_VERDICT in run:
        return f"{name}: {NO_VERDICT}"
    ending = BY_HARM[int(run.get(HARM, 0))]
    return f"{name}: {ending}" if ending in ("missed", "collision") else name
