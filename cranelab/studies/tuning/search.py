"""The search for gains: Optuna's Sobol and TPE samplers, and a pruner for poor gains."""

import logging
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

import optuna
from optuna.distributions import BaseDistribution, FloatDistribution
from optuna.pruners import SuccessiveHalvingPruner
from optuna.samplers import BaseSampler, QMCSampler, TPESampler
from optuna.trial import TrialState, create_trial

from cranelab.core.seeds import stream
from cranelab.studies.tuning.space import Gains, Range

ROUND = 8  # trials that run at once. It is fixed, so the result does not depend on the jobs
_SCREENING_SEEDS = 2
_KEPT_ONE_IN = 3  # of all the trials so far, by their cost on those seeds
_HOPELESS = 1.3  # times the best one's cost on the screening seeds

_log = logging.getLogger(__name__)

# The cost of each set of gains on each of these seeds, with no run longer than this.
Costs = Callable[[Sequence[Gains], Sequence[int], float], list[list[float]]]


class Candidate(NamedTuple):
    gains: Gains  # empty for the scenario's own
    costs_s: list[float]  # by seed

    @property
    def cost_s(self) -> float:
        return fmean(self.costs_s)


class Search:
    def __init__(self, ranges: Mapping[str, Range], costs: Costs, seeds: Sequence[int]) -> None:
        self._ranges, self._costs, self._seeds = ranges, costs, seeds
        self._space: dict[str, BaseDistribution] = {
            key: FloatDistribution(span.low, span.high, log=span.is_logarithmic)
            for key, span in ranges.items()
        }
        self.ranked: list[Candidate] = []  # best first; of equals, the earliest

    def run(self, start: Gains, rounds: int, seed: int) -> None:
        """`start` is the point of the ranges that is nearest to the scenario's own gains."""
        self.ranked = [own := Candidate({}, self._costs([{}], self._seeds, math.inf)[0])]
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        sobol, tpe = _samplers(seed)
        pruner = SuccessiveHalvingPruner(min_resource=1, reduction_factor=_KEPT_ONE_IN)
        study = optuna.create_study(pruner=pruner)
        study.add_trial(
            create_trial(
                params=dict(start),
                distributions=self._space,
                value=own.cost_s,
            )
        )
        for index in range(rounds):
            study.sampler = sobol if index < max(rounds // 3, 1) else tpe
            self._run_round(study)
            best = self.ranked[0]
            _log.info("round %d: best cost %.2f s, with %s", index + 1, best.cost_s, best.gains)

    def _run_round(self, study: optuna.Study) -> None:
        """Poor gains are also the slowest to run, so they get only the screening seeds."""
        first, rest = self._seeds[:_SCREENING_SEEDS], self._seeds[_SCREENING_SEEDS:]
        trials = [study.ask(self._space) for _ in range(ROUND)]
        gains = [
            {key: span.nearest(trial.params[key]) for key, span in self._ranges.items()}
            for trial in trials
        ]
        # One run that lasts this long is enough to rule its gains out.
        longest_s = _HOPELESS * sum(self.ranked[0].costs_s[:_SCREENING_SEEDS])
        screened = zip(
            trials, map(Candidate, gains, self._costs(gains, first, longest_s)), strict=True
        )
        kept = {}
        # Best first, since the pruner judges each against those before it.
        for trial, candidate in sorted(screened, key=lambda pair: pair[1].cost_s):
            trial.report(candidate.cost_s, step=1)
            if trial.should_prune() or max(candidate.costs_s) >= longest_s:
                study.tell(trial, state=TrialState.PRUNED)
            else:
                kept[trial] = candidate
        more = self._costs([one.gains for one in kept.values()], rest, math.inf)
        for (trial, candidate), costs_s in zip(kept.items(), more, strict=True):
            candidate.costs_s.extend(costs_s)
            study.tell(trial, candidate.cost_s)
        self.ranked = sorted([*self.ranked, *kept.values()], key=lambda one: one.cost_s)


def _samplers(seed: int) -> tuple[BaseSampler, BaseSampler]:
    """One that spreads its points over the ranges, and one that closes in on the best."""
    own_seed = int(stream(seed, "tuning").integers(2**32))
    with warnings.catch_warnings(action="ignore"):  # that these are experimental
        return (
            QMCSampler(scramble=True, seed=own_seed),
            TPESampler(n_startup_trials=1, multivariate=True, constant_liar=True, seed=own_seed),
        )
