"""The `expect` section: the outcome, and bounds on the metrics."""

from typing import Literal, Self

from pydantic import model_validator

from cranelab.core.fields import Number, Section, Word

Outcome = Literal["open_loop", "collision", "fault", "missed", "landed", "held", "timeout"]


class Bounds(Section):
    min: Number | None = None
    max: Number | None = None

    @model_validator(mode="after")
    def _can_pass_and_can_fail(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("give min, max or both")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"min {self.min:g} is above max {self.max:g}")
        return self


class Expect(Section):
    outcome: Word[Outcome] = "landed"
    """How the run must end."""
    corner_error_mm: Bounds | None = None
    """The worst of the four twistlocks at first contact."""
    across_mm: Bounds | None = None
    """Of a load that is set down: its worst corner, across the container."""
    along_mm: Bounds | None = None
    """And along it."""
    travel_time_s: Bounds | None = None
    """Of a cycle: how long the trolley and the gantry moved between the two stacks."""
    travel_sway_mm: Bounds | None = None
    """And the amplitude of the swing that they left."""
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
    """How many times it committed to touch down."""
    supervisor_interventions: Bounds | None = None
    """Ticks in which the supervisor changed the command."""
    guard_stops: Bounds | None = None
    """How many times the guard stopped the crane, for a person or for blindness."""
    blind_stops: Bounds | None = None
    """Those for blindness."""
    false_stops: Bounds | None = None
    """Those for a person who was not there."""
    missed_intrusions: Bounds | None = None
    """Times that a worker was in a danger zone for over the reaction time, with no stop."""
    reaction_s: Bounds | None = None
    """The longest from a worker entering a danger zone to the stop command."""
    closest_moving_m: Bounds | None = None
    """The least ground distance from a worker to the load while the crane moved."""

    @classmethod
    def metric_names(cls) -> list[str]:
        return [name for name in cls.model_fields if name != "outcome"]

    @property
    def bounds(self) -> dict[str, Bounds]:
        return {metric: bounds for metric, bounds in self if isinstance(bounds, Bounds)}
