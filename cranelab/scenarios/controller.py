"""The `controller` section, and the law that it names."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from cranelab.control.antisway import AntiswayPid, AntiswayTuning
from cranelab.control.plain_pid import PidTuning, PlainPid
from cranelab.core.fields import Number, Section
from cranelab.core.protocols import Controller


class AntiswayParams(Section):
    bandwidth_radps: Number = Field(default=1.8, ge=0.1, le=6)
    """Of the closed loop at its stiffest, near the goal."""
    damping_ratio: Number = Field(default=0.65, ge=0.05, le=2)
    """Of the swing, in that loop."""
    integral_per_s: Number = Field(default=0.02, ge=0, le=2)
    """ki over kp."""
    effort: Number = Field(default=0.9, ge=0.1, le=1)
    """The share of each drive's acceleration to plan with."""


class PidParams(Section):
    kp_per_s: Number = Field(default=0.007, ge=-100, le=100)
    """Speed for each unit of error."""
    ki_per_s2: Number = Field(default=0.0001, ge=-100, le=100)
    """Speed for each unit of its integral."""
    kd: Number = Field(default=-0.55, ge=-100, le=100)
    """Speed for each unit of its rate. With the drives' lag, a negative one damps the swing."""


class AntiswayController(Section):
    kind: Literal["antisway"] = "antisway"
    params: AntiswayParams = AntiswayParams()


class PidController(Section):
    kind: Literal["pid"] = "pid"
    params: PidParams = PidParams()


def _with_kind(value: Any) -> Any:
    if isinstance(value, str):
        value = {"kind": value}
    if isinstance(value, dict):
        return value | {"kind": str(value.get("kind", "antisway")).lower()}
    return value


ControllerKeys = Annotated[
    AntiswayController | PidController, Field(discriminator="kind"), BeforeValidator(_with_kind)
]


def law(keys: ControllerKeys) -> Controller:
    params = keys.params.model_dump()
    if keys.kind == "pid":
        return PlainPid(PidTuning(**params))
    return AntiswayPid(AntiswayTuning(**params))
