"""The scorers of a simulated run."""

from cranelab.results.guard_scorer import GuardScorer
from cranelab.results.scorer import Scorer
from cranelab.scenarios import Scenario
from cranelab.scenarios.layout import first_landing, legs_of
from cranelab.scenarios.nominal_crane import drive_axes
from cranelab.scenarios.nominal_guard import unwatched_spec


def new_scorer(scenario: Scenario, legs: int | None = None) -> Scorer:
    """Of the job's first `legs`, or of all."""
    guard = new_guard_scorer(scenario) if scenario.is_guarded or scenario.workers else None
    return Scorer(legs_of(scenario)[:legs], guard)


def new_guard_scorer(scenario: Scenario) -> GuardScorer:
    axes = drive_axes(scenario)
    return GuardScorer(unwatched_spec(scenario), axes, first_landing(scenario))
