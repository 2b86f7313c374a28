"""The `expect` section: the outcome, and bounds on the metrics."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from cranelab.core.fields import Number, Section, Word
from cranelab.core.plugins import hint
from cranelab.core.signals import Phase

Outcome = Literal["open_loop", "collision", "missed", "fault", "landed", "held", "timeout"]
MISHAPS: tuple[Outcome, ...] = ("collision", "missed", "fault")  # the gravest first
STATES = (
    *("stop", "slow", "clear", "intrusion", "still", "moving", "touchdown"),
    *(phase.value for phase in Phase),
)


class Bounds(Section):
    min: Number | None = None
    """The least that passes."""
    max: Number | None = None
    """The most."""

    @model_validator(mode="after")
    def _can_pass_and_can_fail(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("give min, max or both")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"min {self.min:g} is above max {self.max:g}")
        return self


def _state(name: str) -> str:
    if name not in STATES:
        raise ValueError(f"no '{name}'; {hint(name, STATES, 'the events')}")
    return name


def _cause(name: str) -> str:
    return name if re.fullmatch(r"(faults|workers)\.(0|[1-9]\d{0,3})", name) else _state(name)


class Happening(Section):
    event: Word[Annotated[str, AfterValidator(_state)]] | None = None
    """What must happen: a phase, `stop`, `slow`, `clear`, `still`, `moving` and so on."""
    within_s: Number | None = Field(default=None, ge=0)
    """At the latest. By default, at any time."""
    of: Word[Annotated[str, AfterValidator(_cause)]] | None = None
    """Counted from each time that this begins, such as `intrusion` or `faults.0`."""
    never: Word[Annotated[str, AfterValidator(_state)]] | None = None
    """Or what must not happen."""

    @model_validator(mode="after")
    def _is_one_claim(self) -> Self:
        if (self.event is None) == (self.never is None):
            raise ValueError("give event or never, as in {event: stop, within_s: 1, of: intrusion}")
        if self.never and (self.of or self.within_s is not None):
            raise ValueError("never takes no within_s and no of")
        if self.of and self.of == self.event:
            raise ValueError(f"{self.of} always holds once it has begun, so this cannot fail")
        return self


class Expect(Section):
    outcome: Word[Outcome] = "landed"
    """How the run must end."""
    corner_error_mm: Bounds | None = None
    """The worst of the four twistlocks at first contact."""
    across_mm: Bounds | None = None
    """Of a load that is set down: its worst corner, across the container."""
    along_mm: Bounds | None = None
    """The same, along the container."""
    travel_time_s: Bounds | None = None
    """Of a cycle: how long the trolley and the gantry moved between the two stacks."""
    travel_sway_mm: Bounds | None = None
    """The amplitude of the swing that the travel left."""
    time_s: Bounds | None = None
    """To first contact."""
    touchdown_speed_mps: Bounds | None = None
    """Downward, at first contact."""
    residual_sway_mm: Bounds | None = None
    """The amplitude that the swing would have kept, had the drives stopped at first contact."""
    pick_time_s: Bounds | None = None
    """Until the container was locked and lifted."""
    lifted_m: Bounds | None = None
    """How far the target had risen at the end."""
    lowest_height_m: Bounds | None = None
    """The least height of the spreader's feet above the target."""
    attempts: Bounds | None = None
    """How many final descents it began."""
    supervisor_interventions: Bounds | None = None
    """Ticks in which the safety filter changed the request."""
    guard_stops: Bounds | None = None
    """How many times the guard stopped the crane, for a person or for blindness."""
    blind_stops: Bounds | None = None
    """Those for blindness."""
    false_stops: Bounds | None = None
    """Those for a person who was not there."""
    missed_intrusions: Bounds | None = None
    """Intrusions that were not stopped for in time. With workers, the default is `{max: 0}`."""
    reaction_s: Bounds | None = None
    """The longest from a worker entering a danger zone to the stop command."""
    closest_moving_m: Bounds | None = None
    """The least ground distance from a worker to the load while the crane moved."""
    events: tuple[Happening, ...] = Field(default=(), max_length=100)

    @classmethod
    def metric_names(cls) -> list[str]:
        return [name for name in Expect.model_fields if name not in ("outcome", "events")]

    @property
    def bounds(self) -> dict[str, Bounds]:
        return {metric: bounds for metric, bounds in self if isinstance(bounds, Bounds)}
