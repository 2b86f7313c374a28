"""A case's verdict, from its runs."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from pydantic import BaseModel

from cranelab.results.result import NEVER_STARTED, NOT_EVALUATED, PICKED, SET_DOWN, Check, figure
from cranelab.scenarios.case import Case
from cranelab.scenarios.plan import OverRuns, counted_by, share_of
from cranelab.sim.scene import RendererChoice
from cranelab.studies.batch.job import RUN_ERRORS, JobResult, Record
from cranelab.studies.suite.collecting import Entry
from cranelab.studies.suite.rates import Claim, percentile_claims, rate_claims

RUNS_LISTED = 20
_EXTREMES_LISTED = 3
_OF_THE_ENDING = ("outcome", PICKED, SET_DOWN)
_SHOWN_ONLY_BY_LANDING = (*_OF_THE_ENDING, "lifted_m")

Status = Literal["error", "failed", "passed"]


class FailedRun(BaseModel):
    """A run that a case failed for."""

    seed: int | None
    outcome: str
    reason: str
    findings: list[str]
    drawn: dict[str, Any]
    command: str
    folder: str | None = None  # of its report, within the suite's
    has_video: bool = False
    note: str = ""

    @property
    def is_error(self) -> bool:
        return self.outcome in RUN_ERRORS

    @property
    def title(self) -> str:
        seed = "" if self.seed is None else f"seed {self.seed}, "
        return f"{seed}{self.outcome.replace('_', ' ')}"


class CaseVerdict(BaseModel):
    id: str
    name: str
    description: str
    tags: tuple[str, ...]
    ideal: bool  # whether truth fed the loop
    status: Status
    runs: int
    outcomes: dict[str, int]
    claims: list[Claim]
    suspects: list[FailedRun]
    command: str  # which judges the whole case again
    unlisted: int  # more of those, which only runs.jsonl has
    wall_s: float

    @property
    def headline(self) -> str:
        """Why it is not green, or else what was found, in a line."""
        failed = [one for one in self.claims if not one.passed]
        if self.runs == 1 and self.suspects:
            run = self.suspects[0]
            first_line = run.reason.partition("\n")[0]
            return "; ".join([f"{run.title}: {first_line}", *run.findings])
        if failed:
            return "; ".join(f"{one.name}: {one.found}, expected {one.wanted}" for one in failed)
        if over_runs := self.claims[1:]:
            return "; ".join(dict.fromkeys(f"{one.name}: {one.found}" for one in over_runs))
        counts = (f"{n} {name}" if self.runs > 1 else name for name, n in self.outcomes.items())
        return ", ".join(counts)

    @property
    def failures_first(self) -> list[Claim]:
        return sorted(self.claims, key=lambda claim: claim.passed)

    def explanation(self, runs: int = RUNS_LISTED) -> str:
        """As plain text, with at most this many runs."""
        lines = [self.description] if self.description else []
        lines += [
            f"{'ok    ' if one.passed else 'FAILED'} {one.name}: {one.found}; expected {one.wanted}"
            for one in self.failures_first
        ]
        if len(self.claims) > 1 or not self.suspects:
            lines.append(f"$ {self.command}")
        for run in self.suspects[:runs]:
            lines += ["", f"{run.title}: {run.reason}", *(f"  {one}" for one in run.findings)]
            lines += [f"  {key} = {value}" for key, value in run.drawn.items()]
            if run.note:
                lines.append(f"  {run.note}")
            lines.append(f"  $ {run.command}")
        if more := self.unlisted + len(self.suspects[runs:]):
            lines += ["", f"and {more} more runs"]
        return "\n".join(lines)


def judge_case(entry: Entry, dones: Iterable[JobResult], renderer: RendererChoice) -> CaseVerdict:
    """It keeps only a few records, however many there are."""
    case = entry.case
    tally = _Tally(case.plan.expect if isinstance(case, Case) else OverRuns())
    for done in dones:
        tally.add(done)
    claims = list(tally.claims())
    suspects, count = tally.suspects(claims)
    status: Status = "passed" if all(one.passed for one in claims) else "failed"
    return CaseVerdict(
        id=entry.id,
        name=entry.name,
        description=case.plan.description,
        tags=case.plan.tags,
        ideal=isinstance(case, Case) and case.is_ideal,
        status=status if all(one.evaluated for one in claims) else "error",
        runs=tally.outcomes.total(),
        outcomes=dict(tally.outcomes.most_common()),
        claims=claims,
        suspects=[
            FailedRun(
                seed=record.seed,
                outcome=record.outcome,
                reason=record.reason,
                findings=[*(check.finding for check in record.failed_checks), *notes],
                drawn=record.drawn,
                command=entry.command(record.seed, renderer),
            )
            for record, notes in suspects
        ],
        command=entry.command(None, renderer),
        unlisted=count - len(suspects),
        wall_s=round(tally.wall_s, 3),
    )


def unexcused(record: Record, expect: OverRuns) -> list[Check]:
    """The failed checks that no rate judges in their place."""
    failed = record.failed_checks
    rates = [(counted_by(name), rate) for name, rate in expect.rates.items() if rate]
    named = any(record.ending in names for names, _ in rates)
    if record.outcome == "collision" and not named:
        return failed
    if any("passed" in names and share_of(rate.min or "0") for names, rate in rates):
        return [check for check in failed if check.name == "missed_intrusions"]
    judged_by_rate = named or any(share_of(rate.min or "0") for _, rate in rates)
    if not judged_by_rate or all(check.name not in _OF_THE_ENDING for check in failed):
        return failed
    return [one for one in failed if one.name not in _SHOWN_ONLY_BY_LANDING and _has_value(one)]


def sides_against(record: Record, rate_name: str) -> list[Literal["least", "most"]]:
    """The bounds of a rate that this run counts against.

    It helps to meet a `min` only by its outcome, but each of its mishaps counts toward a `max`.
    """
    names = counted_by(rate_name)
    ends_so = record.ending in names or (record.passed and "passed" in names)
    sides: list[Literal["least", "most"]] = [] if ends_so else ["least"]
    return [*sides, "most"] if ends_so or names.intersection(record.mishaps) else sides


def _has_value(check: Check) -> bool:
    return check.value not in (None, NOT_EVALUATED)


class _Tally:
    def __init__(self, expect: OverRuns) -> None:
        self._expect = expect
        self._rates = {name: rate for name, rate in expect.rates.items() if rate}
        self.outcomes: Counter[str] = Counter()
        self.wall_s = 0.0
        self._values: dict[str, list[float]] = {
            metric: [] for metric, bounds in expect.percentiles.items() if bounds
        }
        self._extremes: dict[tuple[str, int], list[tuple[float, int, Record]]] = {}
        self._evaluated: dict[str, bool] = {}  # by check, in any run
        self._failed_on_a_value = False
        # The first few runs that fail by themselves, and those that count against each rate.
        self._against: dict[tuple[str, str], list[Record]] = {}
        self._counts_against: Counter[tuple[str, str]] = Counter()

    def add(self, done: JobResult) -> None:
        record = done.record
        self.outcomes[record.outcome] += 1
        self.wall_s += done.wall_s
        if (failed := unexcused(record, self._expect)) or record.is_error:
            self._note_against(("", "errored" if record.is_error else "failed"), record)
        for name in self._rates:
            for side in sides_against(record, name):
                self._note_against((name, side), record)
        for check in record.checks:
            evaluated = _has_value(check) and check.value != NEVER_STARTED
            self._evaluated[check.name] = self._evaluated.get(check.name, False) or evaluated
            self._failed_on_a_value |= evaluated and check in failed
        for metric, values in self._values.items():
            if (value := record.metrics.get(metric)) is not None:
                values.append(value)
                for sign in (1, -1):
                    kept = self._extremes.setdefault((metric, sign), [])
                    heapq.heappush(kept, (sign * value, -len(values), record))
                    if len(kept) > _EXTREMES_LISTED:
                        heapq.heappop(kept)

    def claims(self) -> Iterator[Claim]:
        total = self.outcomes.total()
        errored, failed = (self._counts_against["", why] for why in ("errored", "failed"))
        yield Claim(
            name="runs",
            wanted="each to meet "
            + ("the checks that no rate covers" if self._rates else "its checks"),
            found=f"{total - failed - errored} of {total} do"
            + (f", and {errored} had no verdict" if errored else ""),
            passed=not (errored or failed),
            evaluated=not errored,
        )
        for name, rate in self._rates.items():
            least, most = (self._counts_against[name, side] for side in ("least", "most"))
            yield from rate_claims(name, rate, (total - least, most), total)
        # Where runs fail, that is the cause, and what was left unmeasured only follows from it.
        is_its_own_fault = not self._failed_on_a_value
        for metric, values in self._values.items():
            for rank, bounds in (self._expect.percentiles[metric] or {}).items():
                for claim in percentile_claims(metric, rank, bounds, values) if bounds else ():
                    yield (
                        claim if is_its_own_fault else claim.model_copy(update={"evaluated": True})
                    )
        for name, evaluated in self._evaluated.items():
            if not evaluated and is_its_own_fault:
                wanted = "a value in at least one run"
                yield Claim(
                    name=name, wanted=wanted, found=NOT_EVALUATED, passed=False, evaluated=False
                )

    def suspects(self, claims: list[Claim]) -> tuple[list[tuple[Record, list[str]]], int]:
        """The first few, each with what else is to be said of it, and how many there are."""
        causes = [("", "errored"), ("", "failed")]
        notes: dict[int | None, tuple[Record, list[str]]] = {}
        failed = [(one.name, one.wanted.split()[1]) for one in claims[1:] if not one.passed]
        for cause in (*causes, *failed):
            notes |= {one.seed: (one, []) for one in self._against.get(cause, ())}
        for name, side in failed:
            metric, sign = name.partition(" ")[0], 1 if side == "most" else -1
            for value, _, record in sorted(self._extremes.get((metric, sign), ()), reverse=True):
                note = f"{metric}: {figure(sign * value)}, among the worst"
                notes.setdefault(record.seed, (record, []))[1].append(note)
        own = sum(self._counts_against[cause] for cause in causes)
        count = max(own, len(notes), *(self._counts_against[cause] for cause in failed))
        return list(notes.values())[:RUNS_LISTED], count

    def _note_against(self, cause: tuple[str, str], record: Record) -> None:
        self._counts_against[cause] += 1
        if len(listed := self._against.setdefault(cause, [])) < RUNS_LISTED:
            listed.append(record)
