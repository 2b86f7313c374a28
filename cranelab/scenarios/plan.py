"""The keys of a scenario file that are about many runs of it, and not about any one."""

import re
from fractions import Fraction
from typing import Annotated, Any, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from cranelab.core.fields import Section, Whole, Word
from cranelab.core.plugins import hint
from cranelab.hil.protocols.registry import DEFAULT_SERVED, ServedProtocol
from cranelab.scenarios.expect import Bounds, Expect, Outcome
from cranelab.scenarios.schema import Scenario

MAX_RUNS = 100_000
COUNTED = ("passed", *(name for name in get_args(Outcome) if name != "open_loop"))

_PERCENT = re.compile(r"(\d{1,3}(\.\d{1,6})?) ?%")
_PERCENTILE = re.compile(r"p(100|[1-9]?\d(\.\d{1,4})?)")


def _percent(value: Any) -> str:
    """The sign is required: a bare 0.95 or 1 could be either a share or a percentage."""
    written = "0%" if type(value) is int and value == 0 else str(value).strip()
    if not (found := _PERCENT.fullmatch(written)) or float(found[1]) > 100:
        raise ValueError(f"write a percentage with its sign, such as 95%, not {written[:40]}")
    return f"{found[1]}%"


def _tag(text: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,59}", text):
        raise ValueError("a tag is one word of letters, digits, '_', '-' and '.'")
    return text


Percent = Annotated[str, BeforeValidator(_percent)]
Seed = Annotated[Whole, Field(ge=0, lt=2**63)]


def share_of(percent: str) -> Fraction:
    """Exact, so that 38 of 40 is 95%."""
    return Fraction(percent.removesuffix("%")) / 100


class Rate(Section):
    min: Percent | None = None
    """The least share of the runs, such as `95%`."""
    max: Percent | None = None
    """The greatest."""
    confidence: Percent | None = None
    """With this, the end of the confidence interval is judged in place of the count."""

    @model_validator(mode="after")
    def _can_pass_and_can_fail(self) -> Self:
        least, most = share_of(self.min or "0"), share_of(self.max or "100")
        if most - least == 1:
            raise ValueError("give a min over 0%, or a max under 100%")
        if least > most:
            raise ValueError(f"min {self.min} is above max {self.max}")
        if self.confidence and not 0.5 <= share_of(self.confidence) < 1:
            raise ValueError("confidence is from 50% to under 100%")
        return self


class OverRuns(Section):
    rates: dict[str, Rate | None] = Field(default={})
    """By outcome, `passed`, or several outcomes joined by `or`: the share of runs that end so."""
    percentiles: dict[str, dict[str, Bounds | None] | None] = Field(default={})
    """By metric, and then by `p50`, `p95` and so on: bounds on that percentile."""

    @field_validator("rates")
    @classmethod
    def _count_outcomes(cls, rates: dict[str, Rate | None]) -> dict[str, Rate | None]:
        for name in (name for key in rates for name in counted_by(key) - set(COUNTED)):
            raise ValueError(f"no '{name}'; {hint(name, COUNTED, 'the rates')}")
        return rates

    @field_validator("percentiles")
    @classmethod
    def _bound_metrics(cls, metrics: dict[str, Any]) -> dict[str, Any]:
        for name, bounds in metrics.items():
            if name not in Expect.metric_names():
                raise ValueError(f"no '{name}'; {hint(name, Expect.metric_names(), 'the metrics')}")
            if bounds is not None and not (bounds and all(map(_PERCENTILE.fullmatch, bounds))):
                raise ValueError(f"write {name} as {{p95: {{max: 10}}}}, with p0 to p100")
        given = {name: {p: b for p, b in (ps or {}).items() if b} for name, ps in metrics.items()}
        return {name: bounds for name, bounds in given.items() if bounds}


def counted_by(rate_name: str) -> set[str]:
    return {name.strip() for name in rate_name.split(" or ")}


class Labels(Section):
    """What every kind of case may say of itself."""

    description: str = Field(default="", max_length=2000)
    """What it proves. Reports show it."""
    tags: tuple[Word[Annotated[str, AfterValidator(_tag)]], ...] = Field(default=(), max_length=50)
    """Words by which `suite --tag` picks it."""


class Plan(Labels):
    seeds: int | tuple[Seed, ...] = 1
    """How many runs a suite makes, counting up from `seed`; or the list of their seeds."""
    command: tuple[str, ...] = Field(default=(), max_length=200)
    """A program and its arguments. A suite starts it, and it drives the emulator in our place."""
    command_in: str = "."
    """The folder that it is started in, relative to this file."""
    protocol: Word[ServedProtocol] = DEFAULT_SERVED
    """What the `command` speaks to the drives."""
    files: tuple[str, ...] = Field(default=(), max_length=1000)
    """Files and folders that your code reads, which must travel with it to a cluster."""
    expect: OverRuns = OverRuns()

    @field_validator("seeds", mode="before")
    @classmethod
    def _are_countable(cls, seeds: Any) -> Any:
        listed = isinstance(seeds, list) and all(type(one) is int and one >= 0 for one in seeds)
        count = len(seeds) if listed else seeds
        if type(count) is not int or not 1 <= count <= MAX_RUNS:
            raise ValueError(f"give a count from 1 to {MAX_RUNS}, or a list of seeds")
        if listed and len(set(seeds)) < count:
            raise ValueError("a seed is listed twice")
        return seeds

    @field_validator("command", mode="before")
    @classmethod
    def _numbers_are_words(cls, words: Any) -> Any:
        if not isinstance(words, list):
            return words
        if any("\0" in str(word) for word in words):
            raise ValueError("a word of it holds a NUL character")
        return [str(word) if type(word) in (int, float) else word for word in words]


class _AllExpected(OverRuns, Expect):
    pass


class ScenarioFile(Plan, Scenario, title="scenario"):
    """Every key that a file may have, for hints and for the reference."""

    extends: str | None = None
    """A file or a built-in scenario, whose keys this one changes."""
    expect: _AllExpected = _AllExpected()


def split(keys: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Into those of the `Scenario` and those of the `Plan`."""
    of_a_run = {key: value for key, value in keys.items() if key not in Plan.model_fields}
    planned = {key: value for key, value in keys.items() if key in Plan.model_fields}
    expect = planned.pop("expect", None)
    if not isinstance(expect, dict):
        return of_a_run | {"expect": expect}, planned
    over_runs = {key: expect[key] for key in OverRuns.model_fields if key in expect}
    of_each = {key: value for key, value in expect.items() if key not in over_runs}
    return of_a_run | {"expect": of_each}, planned | {"expect": over_runs}
