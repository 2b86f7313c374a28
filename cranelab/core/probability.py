"""Between a probability and its log-odds."""

import math

MAX_LOG_ODDS = 30.0  # of a certainty, so that sums and differences stay finite
LOG_ODDS_PER_MARGIN = 4.0  # the slope that turns HOG's score over its threshold into log-odds


def to_probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(min(-log_odds, MAX_LOG_ODDS)))


def to_log_odds(probability: float) -> float:
    """NaN counts as certain, which for a sighting of a person is the safe reading."""
    if probability <= 0:
        return -MAX_LOG_ODDS
    if probability < 1:
        return min(max(math.log(probability / (1 - probability)), -MAX_LOG_ODDS), MAX_LOG_ODDS)
    return MAX_LOG_ODDS
