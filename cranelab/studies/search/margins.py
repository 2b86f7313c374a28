"""How far a run was from failing, in each way that it could have."""

from cranelab.core.crane import PICK_TOLERANCE_M, STACK_TOLERANCE_M
from cranelab.scenarios import Scenario
from cranelab.studies.batch.job import Record


def margins(record: Record, nominal: Scenario) -> dict[str, float]:
    """Those of its checks, and those that its outcome has no number for."""
    found = {f"{one.name} {one.relation}": one.margin for one in record.checks}
    limits = {}
    if nominal.expect.outcome == "landed":
        across_m, along_m = STACK_TOLERANCE_M
        limits = {"across_mm": 1000 * across_m, "along_mm": 1000 * along_m}
        if nominal.task == "pick":
            limits = {"corner_error_mm": 1000 * PICK_TOLERANCE_M}
        limits["pick_time_s"] = nominal.timeout_s
    else:
        found.setdefault("lowest_height_m min", record.metrics.get("lowest_height_m"))
    for metric, limit in limits.items():
        if (value := record.metrics.get(metric)) is not None:
            found.setdefault(f"{metric} max", limit - value)
    found.setdefault("closest_moving_m min", record.metrics.get("closest_moving_m"))
    return {name: margin for name, margin in found.items() if margin is not None}


def kind_of_failure(record: Record) -> tuple[str, ...]:
    """Failures of one kind are taken to have one cause. Empty for a run that is none."""
    if record.passed or record.outcome in ("bad_input", "machine_failed"):
        return ()
    failed = sorted({check.name for check in record.failed_checks})
    return (record.outcome,) if "outcome" in failed or not failed else (record.outcome, *failed)
