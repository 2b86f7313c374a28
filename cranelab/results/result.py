"""`result.json`: the verdict on one run, and all that it takes to repeat it."""

import json
import math
import platform
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from typing import Any, Literal

from pydantic import BaseModel, model_validator

from cranelab.control.params import DEFAULT_PARAMS, AutopilotParams
from cranelab.results.event_log import Event, EventLog, Figures, stored_figures
from cranelab.results.migration import FORMAT, migrated_result
from cranelab.results.moments import Moments
from cranelab.results.rig_run import RigRun
from cranelab.scenarios import Scenario
from cranelab.scenarios.expect import MISHAPS, Bounds, Expect, Happening, Outcome
from cranelab.scenarios.faults import Fault
from cranelab.sim.realise.drawn import drawn_values

PICKED, SET_DOWN = "lock and lift", "unlock and leave"  # the checks that a landing was finished
NOT_EVALUATED, NEVER_STARTED = "not evaluated", "never started"
_PACKAGES = (
    "cranelab",
    "pybullet",
    "onnxruntime",
    "moderngl",
    "numpy",
    "numba",
    "opencv-python-headless",
    "ruckig",
    "scipy",
    "simple-pid",
)


class Check(BaseModel):
    name: str
    relation: Literal["is", "min", "max"]
    value: float | str | None
    limit: float | str
    margin: float | None  # positive inside the limit; null where the value is not a number
    passed: bool

    @property
    def wanted(self) -> str:
        if isinstance(self.limit, str):
            return self.limit
        return f"at {'least' if self.relation == 'min' else 'most'} {self.limit:g}"

    @property
    def finding(self) -> str:
        return f"{self.name}: {figure(self.value)}, expected {self.wanted}"


class Result(BaseModel):
    format: Literal[2] = FORMAT
    passed: bool
    outcome: Outcome
    reason: str
    reason_code: str  # of the autopilot's last reason, if that is the outcome's; else the outcome
    reason_figures: Figures = {}
    mishaps: list[Outcome] = []  # the outcome names only the gravest
    metrics: dict[str, int | float | None]
    checks: list[Check]
    events: list[Event]
    supervisor_overrides: dict[str, int]  # ticks, by rule
    duration_s: float  # simulated
    realtime_factor: float
    scenario: Scenario
    drawn: dict[str, Any] = {}  # from the seed, for the keys that `scenario` leaves out
    autopilot_params: dict[str, Any] | None = None  # null if another commander made the move
    versions: dict[str, str]
    renderer: str | None  # null when no pixels fed the loop
    model_hashes: dict[str, str]
    rig: RigRun | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_any_format(cls, stored: Any) -> Any:
        return migrated_result(stored)

    @property
    def verdict(self) -> Literal["PASSED", "FAILED", "NO VERDICT"]:
        if self.passed:
            return "PASSED"
        return "NO VERDICT" if self.outcome == "open_loop" else "FAILED"

    @property
    def failures(self) -> list[str]:
        """Each failed check, in words."""
        return [check.finding for check in self.checks if not check.passed]

    @property
    def in_a_line(self) -> str:
        """The verdict, the checks that failed, and the outcome."""
        verdict = f"{self.verdict} ({'; '.join(self.failures)})" if self.failures else self.verdict
        return f"{verdict} · {self.outcome}: {self.reason}"

    def faults_began(self) -> Iterator[tuple[Fault, float]]:
        """Each of the scenario's faults that began, with the time at which it did."""
        began_s = {event.detail: event.time_s for event in self.events if event.kind == "injected"}
        for index, fault in enumerate(self.scenario.faults):
            if f"faults.{index}" in began_s:
                yield fault, began_s[f"faults.{index}"]


def judge(
    scenario: Scenario,
    scorer: EventLog,
    *,
    injected: Sequence[tuple[str, str, float | None]],
    realtime_factor: float,
    renderer: str | None,
    model_hashes: dict[str, str],
    verdict: tuple[Outcome, str] | None = None,
    rig: RigRun | None = None,
    finished: bool = True,
    params: AutopilotParams | None = DEFAULT_PARAMS,
) -> Result:
    """`injected` has each fault's and worker's key and label, and when it began, if it did."""
    (outcome, reason), metrics = scorer.verdict(), scorer.metrics()
    happened = {outcome, *scorer.mishaps()}
    cause = (
        scorer.status.cause if scorer.status and outcome in ("held", "timeout", "fault") else None
    )
    # A rig's failure does not undo what went wrong before it.
    if verdict and not (verdict[0] == "fault" and outcome in ("collision", "missed")):
        cause = cause if verdict[0] == outcome == "fault" else None
        outcome, reason = verdict
    happened |= {outcome, *(verdict or ())[:1]}
    expect, until = scenario.expect, rig.mission.until if rig else None
    if metrics["pick_time_s"] is not None and not until and (undone := scorer.left_undone()):
        metrics["pick_time_s"], reason = None, f"{reason}; it reported the move done, but {undone}"
    done = "not done" if metrics["pick_time_s"] is None else "done"
    if until:
        expect, metrics["pick_time_s"] = (
            _as_far_as(expect, until, sets_down=scenario.task == "stack"),
            None,
        )
    checks = [equals("outcome", outcome, expect.outcome), *_bounds(expect, metrics)]
    began = {key: [began_s] for key, _, began_s in injected if began_s is not None}
    checks += [_happening(one, scorer.moments, began) for one in expect.events]
    if scenario.expect.outcome == "landed":
        ending = PICKED if scenario.task == "pick" else SET_DOWN
        checks.append(equals(f"until {until}" if until else ending, done, "done"))
    if not finished:
        checks.append(equals("run", "unfinished", "finished"))
    if scenario.all_workers and scenario.expect.missed_intrusions is None:
        checks += _bounds(Expect(missed_intrusions=Bounds(max=0)), metrics)
    events = list(scorer.events)
    for key, label, began_s in injected:
        # What starts once the move has ended has tested nothing of it.
        in_time = began_s is not None and began_s <= scorer.move_ended_s + 1e-6
        if not (in_time and key.startswith("changes")):  # there may be hundreds of those
            state = "started" if in_time else NEVER_STARTED
            checks.append(equals(f"{key} ({label})", state, "started"))
        if began_s is not None and (in_time or began_s <= scorer.now_s):
            events.append(Event(time_s=round(began_s, 6), kind="injected", name=label, detail=key))
    return Result(
        passed=all(check.passed for check in checks),
        outcome=outcome,
        reason=reason,
        reason_code=cause.code.value if cause else outcome,
        reason_figures=stored_figures(cause),
        autopilot_params=_stored(params) if params else None,
        mishaps=[one for one in MISHAPS if one in happened and outcome != "open_loop"],
        metrics=metrics,
        checks=checks,
        events=sorted(events, key=lambda event: event.time_s),
        supervisor_overrides=scorer.overrides,
        duration_s=round(max(scorer.now_s, 0.0), 6),
        realtime_factor=realtime_factor,
        scenario=scenario,
        drawn={} if rig and rig.estimated else drawn_values(scenario),
        versions=versions(),
        renderer=renderer,
        model_hashes=model_hashes,
        rig=rig,
    )


def _stored(params: AutopilotParams) -> dict[str, Any]:
    """As it reads back from JSON, with lists for tuples."""
    return json.loads(json.dumps(asdict(params)))


def _as_far_as(expect: Expect, until: str, *, sets_down: bool) -> Expect:
    """Without what only the rest of the move could show."""
    later = ["pick_time_s", "lifted_m", "travel_time_s", "travel_sway_mm"]
    if until == "align" or not sets_down:
        later += ["across_mm", "along_mm"]
    if until == "align":
        later += [
            "corner_error_mm",
            "time_s",
            "touchdown_speed_mps",
            "residual_sway_mm",
            "attempts",
        ]
    dropped: dict[str, object] = dict.fromkeys(later)
    if until == "align":
        dropped["outcome"] = expect.outcome.replace("landed", "held")
    return expect.model_copy(update=dropped)


def figure(value: float | str | None, sign: str = "") -> str:
    """A metric or a check's value, for people to read."""
    if value is None or isinstance(value, str):
        return value or "none"
    return f"{value:{sign}.0f}" if abs(value) >= 1000 else f"{value:{sign}.4g}"


def equals(name: str, value: str, wanted: str) -> Check:
    return Check(
        name=name, relation="is", value=value, limit=wanted, margin=None, passed=value == wanted
    )


def within(name: str, value: float | None, bounds: Bounds) -> Iterator[Check]:
    for sign, limit in ((1, bounds.min), (-1, bounds.max)):
        if limit is not None:
            margin = None if value is None else sign * (value - limit) + 0.0
            yield Check(
                name=name,
                relation="min" if sign > 0 else "max",
                value=value,
                limit=limit,
                margin=margin,
                passed=margin is not None and margin >= 0,
            )


def _bounds(expect: Expect, metrics: dict[str, float | None]) -> Iterator[Check]:
    for name, bounds in expect.bounds.items():
        yield from within(name, metrics[name], bounds)


def _happening(wanted: Happening, moments: Moments, began: dict[str, list[float]]) -> Check:
    if wanted.event is None:
        times_s = moments.begins_s(wanted.never or "")
        absent = NOT_EVALUATED if wanted.never in moments.untold else "never"
        return equals(f"{wanted.never}", f"at {times_s[0]:.2f} s" if times_s else absent, "never")
    name = f"{wanted.event} after {wanted.of}" if wanted.of else f"until {wanted.event}"
    froms_s = began.get(wanted.of, moments.begins_s(wanted.of)) if wanted.of else [0.0]
    wait_s = round(moments.longest_wait_s(wanted.event, froms_s), 6) if froms_s else math.inf
    absent = "never" if froms_s else NOT_EVALUATED
    if wanted.within_s is None:
        return equals(name, "happens" if math.isfinite(wait_s) else absent, "happens")
    value_s = wait_s if math.isfinite(wait_s) else None
    [check] = within(f"{name}, s", value_s, Bounds(max=wanted.within_s))
    return check.model_copy(update={"value": absent}) if value_s is None else check


@cache
def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: _version(name) for name in _PACKAGES}


def _version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:  # another build of OpenCV, say: no reason to lose a finished run
        return "unknown"
