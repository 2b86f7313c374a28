"""The `changes` section: what is done to a simulated run while it goes, as from the console."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from cranelab.core.fields import Number, Pair, Section, Word
from cranelab.scenarios.document import as_value
from cranelab.scenarios.params import Params
from cranelab.scenarios.people import Worker

MAX_CHANGES = 1500
JOG_MPS, JOG_DEGPS = 0.25, 0.25  # no guard slows a crane below these
_DESCRIPTIONS = {
    "wind_mps": "wind {:g} m/s",
    "visibility_m": "visibility {:g} m",
    "light": "light: {}",
    "control": "back to the autopilot",
}

JogSpeed = Annotated[Number, Field(ge=-JOG_MPS, le=JOG_MPS)]


class Jog(Section):
    trolley_mps: JogSpeed = 0.0
    """Toward +x."""
    gantry_mps: JogSpeed = 0.0
    """Toward +y."""
    skew_degps: Number = Field(default=0.0, ge=-JOG_DEGPS, le=JOG_DEGPS)
    """Anticlockwise from above."""
    hoist_mps: JogSpeed = 0.0
    """Downward."""
    for_s: Number = Field(default=0.5, gt=0, le=60)
    """Then the drives stop, and wait for the next jog or for `control: auto`."""


class Change(Section):
    at_s: Number = Field(ge=0)
    """When. Changes are listed in the order of their times, and each does one thing."""
    wind_mps: Number | None = Field(default=None, ge=0, le=40)
    """A new mean, with gusts to match."""
    visibility_m: Number | None = Field(default=None, ge=0.5, le=100_000)
    """A new fog."""
    light: Word[Literal["day", "dusk", "night"]] | None = None
    """A new light."""
    params: Params | None = None
    """New values for some of `controller.params`. The controller starts afresh with them."""
    kick_mps: Pair[Annotated[Number, Field(ge=-2, le=2)]] | None = None
    """A shove that gives the load this much more speed, in x and y."""
    worker: Worker | None = None
    """One who appears at the first point and sets off. This does not turn the guard on."""
    jog: Jog | None = None
    """Takes the drives from the autopilot. The safety filter still limits them."""
    control: Word[Literal["auto"]] | None = None
    """Gives them back."""

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if sum(value is not None for name, value in self if name != "at_s") != 1:
            kinds = ", ".join(name for name, _ in self if name != "at_s")
            raise ValueError(f"give at_s and just one of {kinds}")
        if self.worker and (self.worker.start_s is not None or self.worker.at_phase):
            raise ValueError("its worker sets off at at_s, and takes no start_s or at_phase")
        return self

    @property
    def label(self) -> str:
        return next(name for name, value in self if value is not None and name != "at_s")

    @property
    def description(self) -> str:
        """What it does, with its values."""
        if self.params is not None:
            return ", ".join(f"{name} {as_value(value)}" for name, value in self.params.items())
        if self.kick_mps is not None:
            return f"kick of {self.kick_mps[0]:g} m/s in x and {self.kick_mps[1]:g} m/s in y"
        if self.worker:
            path_m = self.worker.path_m
            return f"worker from {list(path_m[0])} to {list(path_m[-1])}" if path_m else "worker"
        if self.jog:
            speeds = (f"{name} {value:g}" for name, value in self.jog if value and name != "for_s")
            return f"jog: {', '.join(speeds) or 'still'}"
        return _DESCRIPTIONS[self.label].format(getattr(self, self.label))
