"""Where to look next: a Sobol sample, and then Optuna's TPE on the thinnest margin."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution
from scipy.stats import qmc

from cranelab.scenarios.draws import Distribution

Shares = dict[str, float]  # of the way through each key's range

_FIRST = 8
_MAX_AT_ONCE = 32
_FRESH_EVERY = 8  # one point in so many ignores the margins, which a cliff does not show in


class Proposer:
    """Its rounds do not depend on the number of jobs, so neither does what it finds."""

    def __init__(self, spans: Mapping[str, Distribution], seed: int) -> None:
        self._spans, self._seed = spans, seed
        self._sobol = qmc.Sobol(len(spans), seed=seed)
        self._tried: list[tuple[Shares, dict[str, float]]] = []
        self._spent: set[str] = set()
        self._space: dict[str, BaseDistribution] = {
            key: CategoricalDistribution(_middles(len(span.values)))
            if span.kind == "choice"
            else FloatDistribution(0, 1)
            for key, span in spans.items()
        }
        optuna.logging.set_verbosity(optuna.logging.WARNING)

    def point(self, shares: Shares) -> dict[str, Any]:
        return {key: span.at(shares[key]) for key, span in self._spans.items()}

    def next_round(self) -> list[Shares]:
        done, names = len(self._tried), self._thinnest_first()
        if not (done and names):
            return [self._fresh() for _ in range(_FIRST)]
        studies: dict[str, optuna.Study] = {}
        proposed = []
        for turn in range(done + 1, done + 1 + min(max(done // 8, 2), _MAX_AT_ONCE)):
            if turn > 3 * _FIRST and turn % _FRESH_EVERY == 0:
                proposed.append(self._fresh())
                continue
            # Three turns in four go to the thinnest margin, and the fourth to each other in turn.
            others = names[1:] if turn % 4 == 0 and names[1:] else names[:1]
            if (name := others[turn // 4 % len(others)]) not in studies:
                studies[name] = self._study(name)
            proposed.append(studies[name].ask(self._space).params)
        return proposed

    def tell(self, shares: Shares, margins: dict[str, float], *, failed: bool) -> None:
        """Once a margin has led to a failure, the search turns to the others."""
        names = self._thinnest_first()
        self._tried.append((shares, margins))
        if failed:
            broken = {name for name, margin in margins.items() if margin < 0}
            self._spent |= broken or {name for name in names[:1] if name not in margins}

    def _fresh(self) -> Shares:
        with warnings.catch_warnings(action="ignore"):  # of a count that is no power of two
            shares = dict(zip(self._spans, self._sobol.random(1)[0].tolist(), strict=True))
        for key, span in self._spans.items():
            if span.kind == "choice":
                shares[key] = _middles(len(span.values))[int(shares[key] * len(span.values))]
        return shares

    def _thinnest_first(self) -> list[str]:
        """By how many of its own spreads each is from zero, since their units differ."""
        distances = {}
        for name in {name for _, margins in self._tried for name in margins} - self._spent:
            seen = [margins[name] for _, margins in self._tried if name in margins]
            if (spread := float(np.std(seen))) > 1e-9:
                distances[name] = min(seen) / spread
        return sorted(distances, key=lambda name: (distances[name], name))

    def _study(self, name: str) -> optuna.Study:
        with warnings.catch_warnings(action="ignore"):  # that these options are experimental
            sampler = optuna.samplers.TPESampler(
                n_startup_trials=1,
                multivariate=True,
                constant_liar=True,
                seed=(self._seed * 100_003 + len(self._tried)) % 2**32,
            )
        study = optuna.create_study(sampler=sampler)
        study.add_trials(
            optuna.trial.create_trial(params=shares, distributions=self._space, value=margins[name])
            for shares, margins in self._tried
            if name in margins
        )
        return study


def _middles(count: int) -> list[float]:
    return [(index + 0.5) / count for index in range(count)]
