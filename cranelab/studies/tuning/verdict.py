"""Whether tuned gains are better, on seeds that the search never saw."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev
from typing import NamedTuple

from scipy.stats import t as student

from cranelab.studies.tuning.runs import HARMS, ScoredRun, Tally

_CONFIDENCE = 0.95
_WORTHWHILE = 0.01  # of the cost


class Trial(NamedTuple):
    """Seed by seed."""

    before: Sequence[ScoredRun]
    after: Sequence[ScoredRun]

    @property
    def tallies(self) -> tuple[Tally, Tally]:
        return Tally.of(self.before), Tally.of(self.after)

    @property
    def is_clear_gain(self) -> bool:
        """By a paired, one-sided t-test."""
        saved_s = [old.cost_s - new.cost_s for old, new in zip(*self, strict=True)]
        margin_s = student.ppf(_CONFIDENCE, len(saved_s) - 1) * stdev(saved_s)
        min_saving_s = _WORTHWHILE * Tally.of(self.before).cost_s
        return bool(fmean(saved_s) > max(margin_s / math.sqrt(len(saved_s)), min_saving_s))


def objection(ideal: Trial, cameras: Trial) -> str:
    """Why the old gains should be kept; empty if the new are better."""
    for sensor, trial in (("the ideal sensor", ideal), ("cameras", cameras)):
        old, new = trial.tallies
        if not new.landed:
            return f"they never landed with {sensor} ({trial.after[0].reason})"
        if new.landed < old.landed:
            return f"they landed less often with {sensor}"
        for harm, before, after in zip(HARMS, old.at_least, new.at_least, strict=True):
            if after > before:
                return f"with {sensor}, more of their runs ended as '{harm}' or worse"
        if new.passed < old.passed:
            return f"they passed the scenario's checks less often with {sensor}"
    if not ideal.is_clear_gain:
        return "on fresh seeds with the ideal sensor, they gained nothing beyond chance"
    old, new = cameras.tallies
    return "with cameras they cost no less" if new.cost_s >= old.cost_s else ""
