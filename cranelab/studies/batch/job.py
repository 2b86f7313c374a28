"""One run that is asked for, and what came of it."""

from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from pydantic import BaseModel

from cranelab.results.result import PICKED, SET_DOWN, Check
from cranelab.scenarios.case import Case
from cranelab.scenarios.data_cases import DataCase
from cranelab.sim.scene import RendererChoice

VIDEO, POSTER = "video.mp4", "poster.jpg"

RunError = Literal["crashed", "hung", "bad_input", "machine_failed"]
RUN_ERRORS = get_args(RunError)
FROM_RESULT = ("passed", "outcome", "reason", "mishaps", "metrics", "checks")


class Record(BaseModel):
    """A line of `runs.jsonl`. It depends on the case and the seed alone."""

    format: Literal[1] = 1
    case: str
    seed: int | None  # null for an eval or a replay
    varied: dict[str, Any]
    drawn: dict[str, Any] = {}
    passed: bool = False
    outcome: str  # a run's; or `evaluated`, `replayed`, or the error that left it none
    reason: str
    mishaps: list[str] = []  # the outcome names only the gravest
    metrics: dict[str, int | float | None] = {}
    checks: list[Check] = []

    @property
    def is_error(self) -> bool:
        return self.outcome in RUN_ERRORS

    @property
    def ending(self) -> str:
        """The outcome, but `timeout` for a landing whose move was never done."""
        unfinished = self.metrics.get("pick_time_s", 0) is None or any(
            check.name in (PICKED, SET_DOWN) for check in self.failed_checks
        )
        return "timeout" if self.outcome == "landed" and unfinished else self.outcome

    @property
    def failed_checks(self) -> list[Check]:
        return [check for check in self.checks if not check.passed]


@dataclass(frozen=True, slots=True, kw_only=True)
class BatchJob:
    name: str  # of its case, within the batch
    case: Case | DataCase
    seed: int | None = None
    varied: dict[str, Any] = field(default_factory=dict)  # already in the case: only to be noted
    renderer: RendererChoice = "mesa"
    reported: bool = False  # also make its page and video
    command: str | None = None  # for that page to show

    def record(self, **fields: Any) -> Record:
        return Record(case=self.name, seed=self.seed, varied=self.varied, **fields)

    def errored(self, outcome: RunError, reason: str) -> "JobResult":
        return JobResult(record=self.record(outcome=outcome, reason=reason))


@dataclass(frozen=True, slots=True, kw_only=True)
class JobResult:
    record: Record
    wall_s: float = 0.0
    files: dict[str, bytes] = field(default_factory=dict)  # by name, if it was `reported`
