"""What is compared of a run, and which way is worse."""

from collections.abc import Mapping
from typing import NamedTuple

from cranelab.core.crane import PICK_TOLERANCE_M, STACK_TOLERANCE_M
from cranelab.studies.batch.job import Record

Measured = Mapping[str, float]

PASSED, HARM, NO_VERDICT = "passed", "harm", "no verdict"
COLLISION, MISS = "collision", "missed or collided"
# More of these in all is worse, whatever chance could explain.
INCIDENTS = (COLLISION, MISS, "missed_intrusions")
BY_HARM = ("landed", "held", "timeout", "fault", "missed", "collision")
_TOUCHED_DOWN_WRONGLY = BY_HARM.index("fault")


class Measure(NamedTuple):
    """The defaults are those of a metric that is a cost."""

    sign: int = 1  # of a worsening
    weight: float = 0.015  # its share of the chance of a false alarm
    resolution: float = 0.0  # a change this small means nothing, whatever its share
    of_like_endings: bool = False  # a landing and a hold cannot be compared in it
    is_verdict: bool = False  # no change in it is too small to matter


_HIGHER_IS_BETTER = ("closest_moving_m", "ap50", "ap", "precision", "recall", "mean_iou")
_MEASURES = {
    PASSED: Measure(-1, 0.15, is_verdict=True),
    HARM: Measure(1, 0.15, is_verdict=True),
    **dict.fromkeys(INCIDENTS, Measure(1, 0.05, is_verdict=True)),
    "corner_error_mm": Measure(weight=0.4),
    **dict.fromkeys(("time_s", "pick_time_s"), Measure(weight=0.05)),
    **dict.fromkeys((*_HIGHER_IS_BETTER, "images", "found"), Measure(-1)),
    # Both lie near 0 for one kind of ending, where a share of them is noise.
    **dict.fromkeys(
        ("lifted_m", "lowest_height_m"), Measure(-1, resolution=0.01, of_like_endings=True)
    ),
    **dict.fromkeys(("attempts", "supervisor_interventions"), Measure(of_like_endings=True)),
}


def measure(name: str) -> Measure:
    return _MEASURES.get(name, Measure())


def measured(record: Record) -> Measured:
    """Its verdicts, and then each metric that has a value."""
    claims_nothing = record.outcome == "open_loop" and not record.passed
    if record.is_error or claims_nothing:
        return {NO_VERDICT: True}
    figures: dict[str, float] = {PASSED: record.passed}
    if record.outcome in BY_HARM:
        harm = _harm(record)
        figures[HARM] = harm
        figures |= {COLLISION: BY_HARM[harm] == "collision", MISS: harm >= BY_HARM.index("missed")}
    return figures | {name: value for name, value in record.metrics.items() if value is not None}


def _harm(record: Record) -> int:
    """Its place in `BY_HARM`. Short of a miss, the ending that was expected does none."""
    rank = BY_HARM.index("missed" if _missed_before_its_fault(record) else record.ending)
    wanted = next((check.limit for check in record.checks if check.name == "outcome"), "landed")
    if record.ending == wanted and rank < BY_HARM.index("missed"):
        return 0
    return _TOUCHED_DOWN_WRONGLY if record.outcome == "landed" != wanted else rank


def _missed_before_its_fault(record: Record) -> bool:
    """Results that list no mishaps called such a run a fault."""
    limits_m = {"corner_error_mm": PICK_TOLERANCE_M}
    if record.metrics.get("across_mm") is not None:
        limits_m = dict(zip(("across_mm", "along_mm"), STACK_TOLERANCE_M, strict=True))
    return record.outcome == "fault" and any(
        (record.metrics.get(name) or 0) > 1000 * limit_m for name, limit_m in limits_m.items()
    )
