"""How far a run was from failing, in each way that it could have."""

from cranelab.core.crane import PICK_TOLERANCE_M, STACK_TOLERANCE_M
from cranelab.scenarios import Scenario
from cranelab.scenarios.plan import OverRuns, counted_by
from cranelab.studies.batch.job import Record
from cranelab.studies.suite.verdict import sides_against, unexcused

_TAIL = 10  # percent of the runs


def tail_bounds(nominal: Scenario, expect: OverRuns) -> tuple[list[str], list[str]]:
    """Bounds on the outer percentiles as `KEY=VALUE`s for each run, and the others' names.

    Runs beyond such a bound would break it. Half of all runs are beyond a median.
    """
    tightest: dict[tuple[str, str], float] = {}
    unjudged = []
    for metric, ranks in expect.percentiles.items():
        own = nominal.expect.bounds.get(metric)
        for rank, bounds in (ranks or {}).items():
            for side, limit in (bounds.model_dump(exclude_none=True) if bounds else {}).items():
                beyond = 100 - float(rank[1:]) if side == "max" else float(rank[1:])
                if beyond > _TAIL:
                    unjudged.append(f"{metric} {rank}")
                    continue
                limits = (limit, tightest.get((metric, side)), getattr(own, side, None))
                tighter = min if side == "max" else max
                tightest[metric, side] = tighter(one for one in limits if one is not None)
    return [f"expect.{name}.{side}={at!r}" for (name, side), at in tightest.items()], unjudged


def margins(record: Record, nominal: Scenario, expect: OverRuns) -> dict[str, float]:
    """Those of its checks, and those that its outcome has no number for."""
    judged = (one for one in record.checks if one.passed or one in unexcused(record, expect))
    found = {f"{one.name} {one.relation}": one.margin for one in judged}
    limits = {}
    if nominal.expect.outcome == "landed":
        across_m, along_m = STACK_TOLERANCE_M
        limits = {"across_mm": 1000 * across_m, "along_mm": 1000 * along_m}
        if nominal.task == "pick":
            limits = {"corner_error_mm": 1000 * PICK_TOLERANCE_M}
        if not any(counted_by(name) & {"timeout", "held"} for name in expect.rates):
            limits["pick_time_s"] = nominal.timeout_s
    else:
        found.setdefault("lowest_height_m min", record.metrics.get("lowest_height_m"))
    for metric, limit in limits.items():
        if (value := record.metrics.get(metric)) is not None:
            found.setdefault(f"{metric} max", limit - value)
    found.setdefault("closest_moving_m min", record.metrics.get("closest_moving_m"))
    return {name: margin for name, margin in found.items() if margin is not None}


def kind_of_failure(record: Record, expect: OverRuns) -> tuple[str, ...]:
    """Failures of one kind are taken to have one cause. Empty for a run that is none.

    A run that counts against a rate is one, since runs like it would break that rate.
    """
    against = any(
        rate.max if side == "most" else rate.min
        for name, rate in expect.rates.items()
        if rate
        for side in sides_against(record, name)
    )
    if record.passed or record.outcome in ("bad_input", "machine_failed"):
        return ()
    if not (record.is_error or against or unexcused(record, expect)):
        return ()
    failed = sorted({check.name for check in record.failed_checks})
    if "outcome" in failed:  # the rest follow from that, but for a person who was not stopped for
        failed = [name for name in failed if name == "missed_intrusions"]
    return (record.outcome, *failed)
