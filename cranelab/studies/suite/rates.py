"""Judging a share of the runs, and a percentile of a metric."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

from pydantic import BaseModel
from scipy.special import betaincinv

from cranelab.results.result import NOT_EVALUATED, figure, within
from cranelab.scenarios.case import Case
from cranelab.scenarios.expect import Bounds
from cranelab.scenarios.plan import MAX_RUNS, Rate, share_of

USUAL_CONFIDENCE = "95%"


class Claim(BaseModel):
    """An expectation on all of a case's runs, and how it came out."""

    name: str
    wanted: str
    found: str
    passed: bool
    evaluated: bool = True


def interval(count: int, total: int, confidence: str = USUAL_CONFIDENCE) -> tuple[float, float]:
    """Clopper and Pearson's, two-sided. It never claims more than the confidence."""
    tail = float(1 - share_of(confidence)) / 2
    low = betaincinv(count, total - count + 1, tail) if count else 0.0
    high = betaincinv(count + 1, total - count, 1 - tail) if count < total else 1.0
    return float(low), float(high)


def in_words(count: int, total: int, confidence: str = USUAL_CONFIDENCE) -> str:
    low, high = interval(count, total, confidence)
    ends = f"{math.floor(1000 * low) / 10:g}% to {math.ceil(1000 * high) / 10:g}%"
    return f"{count} of {total}: {100 * count / total:.4g}% ({confidence} interval {ends})"


def rate_claims(name: str, rate: Rate, counts: tuple[int, int], total: int) -> Iterator[Claim]:
    """`counts` are the runs that count toward its `min`, and toward its `max`."""
    sure = f", with {rate.confidence} confidence" if rate.confidence else ""
    for side, bound, count in zip(("least", "most"), (rate.min, rate.max), counts, strict=True):
        if not bound:
            continue
        exact = Fraction(count, total)
        low, high = interval(count, total, rate.confidence) if rate.confidence else (exact, exact)
        yield Claim(
            name=name,
            wanted=f"at {side} {bound}{sure}",
            found=in_words(count, total, rate.confidence or USUAL_CONFIDENCE),
            passed=low >= share_of(bound) if side == "least" else high <= share_of(bound),
        )


def percentile(values: Sequence[float], rank: str) -> float:
    """By nearest rank, so it is always a value that a run had. `rank` is such as `p95`."""
    return sorted(values)[max(math.ceil(Fraction(rank[1:]) * len(values) / 100), 1) - 1]


def percentile_claims(
    metric: str, rank: str, bounds: Bounds, values: Sequence[float]
) -> Iterator[Claim]:
    value = percentile(values, rank) if values else None
    found = f"{figure(value)}, of {len(values)} values" if values else NOT_EVALUATED
    for check in within(f"{metric} {rank}", value, bounds):
        yield Claim(
            name=check.name,
            wanted=check.wanted,
            found=found,
            passed=check.passed,
            evaluated=bool(values),
        )


def refuse_unreachable(case: Case) -> None:
    """Raises `InputError` if a rate would fail even with no run against it."""
    total = len(case.seeds)
    for name, rate in case.plan.expect.rates.items():
        if not (rate and rate.confidence):
            continue
        share = max(share_of(rate.min or "0"), 1 - share_of(rate.max or "100"))
        tail = (1 - share_of(rate.confidence)) / 2
        needed = math.ceil(math.log(tail) / math.log(share)) if share < 1 else math.inf
        if needed > total:
            cure = f"it takes {needed} seeds" if needed <= MAX_RUNS else "drop confidence"
            cause = f"{total} runs can never show this with {rate.confidence} confidence; {cure}"
            case.document.refuse([(("expect", "rates", name), f"{name}: {cause}")])
