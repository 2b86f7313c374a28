"""`suite.json`: every case's verdict."""

from collections import Counter
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from cranelab.studies.suite.collecting import SkippedCase
from cranelab.studies.suite.verdict import CaseVerdict


class Summary(BaseModel):
    format: Literal[1] = 1
    passed: bool
    started: datetime
    wall_s: float
    overrides: tuple[str, ...]
    shard: str | None
    renderer: str
    versions: dict[str, str]
    cases: list[CaseVerdict]
    skipped: list[SkippedCase] = []
    unselected: list[str] = []  # the ids that the tags and the filters did not ask for

    @property
    def counts(self) -> Counter[str]:
        return Counter(case.status for case in self.cases)

    @property
    def red(self) -> list[CaseVerdict]:
        return [case for case in self.cases if case.status != "passed"]

    @property
    def green(self) -> list[CaseVerdict]:
        return [case for case in self.cases if case.status == "passed"]

    @property
    def headline(self) -> str:
        counts, runs = self.counts, sum(case.runs for case in self.cases)
        others = {
            "failed": counts["failed"],
            "ended in error": counts["error"],
            "skipped": len(self.skipped),
        }
        words = f"{counts['passed']} of {len(self.cases) + len(self.skipped)} cases passed"
        words += "".join(f", {count} {what}" for what, count in others.items() if count)
        if self.unselected:
            words += f" ({len(self.unselected)} more not selected)"
        return f"{words}; {runs} run{'' if runs == 1 else 's'} in {self.wall_s:.0f} s"
