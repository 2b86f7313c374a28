"""Rounds of Sobol points, in a box that shrinks around the best so far."""

import math
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy.stats import qmc

from cranelab.core.seeds import stream
from cranelab.studies.tuning.space import Gains, Range

ROUND = 8
_WIDEST, _NARROWEST = 1.0, 0.15  # the box's side, as a share of each range
_FIRST_LOOK = 2  # seeds
_HOPELESS = 1.3  # times the best one's cost on those seeds
_MAX_HOPEFUL = 4  # of a round

# For sets of gains on these seeds, with no run flown for longer than this.
Costs = Callable[[Sequence[Gains], Sequence[int], float], list[list[float]]]


class Candidate(NamedTuple):
    gains: Gains  # empty for the scenario's own
    shares: Sequence[float]
    costs_s: list[float]  # by seed


class Search:
    def __init__(self, ranges: Mapping[str, Range], costs: Costs, seeds: Sequence[int]) -> None:
        self._ranges, self._costs, self._seeds = ranges, costs, seeds
        self.ranked: list[Candidate] = []  # best first; of equals, the earliest

    def run(self, start: Sequence[float], rounds: int, seed: int) -> None:
        """`start` is where the scenario's own gains lie in their ranges."""
        self.ranked = [Candidate({}, start, self._costs([{}], self._seeds, math.inf)[0])]
        points = qmc.Sobol(len(self._ranges), seed=stream(seed, "tuning"))
        whole = max(rounds // 3, 1)
        narrowing = np.geomspace(_WIDEST, _NARROWEST, rounds - whole + 1)[1:]
        for side in (*[_WIDEST] * whole, *narrowing):
            corner = np.clip(np.subtract(self.ranked[0].shares, side / 2), 0, 1 - side)
            self._try((corner + side * points.random(ROUND)).tolist())

    def _try(self, points: list[list[float]]) -> None:
        """A bad law is also the slowest to fly, so it gets only a first look."""
        first, rest = self._seeds[:_FIRST_LOOK], self._seeds[_FIRST_LOOK:]
        gains = [
            {
                key: span.at(share)
                for (key, span), share in zip(self._ranges.items(), at, strict=True)
            }
            for at in points
        ]
        # One run that lasts this long is enough to rule its gains out.
        longest_s = _HOPELESS * sum(self.ranked[0].costs_s[:_FIRST_LOOK])
        tried = list(map(Candidate, gains, points, self._costs(gains, first, longest_s)))
        tried = sorted(tried, key=lambda one: fmean(one.costs_s))[:_MAX_HOPEFUL]
        best_s = min(fmean(one.costs_s[:_FIRST_LOOK]) for one in (self.ranked[0], *tried))
        hopeful = [one for one in tried if fmean(one.costs_s) <= _HOPELESS * best_s]
        for one, more in zip(
            hopeful, self._costs([one.gains for one in hopeful], rest, math.inf), strict=True
        ):
            one.costs_s.extend(more)
        self.ranked = sorted([*self.ranked, *hopeful], key=lambda one: fmean(one.costs_s))
