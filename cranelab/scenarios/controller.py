"""The `controller` section, and the controller that it names."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Discriminator, Field, Tag, field_validator

from cranelab.control.controllers.antisway import AntiswayPid, AntiswayTuning
from cranelab.control.controllers.plain_pid import PidTuning, PlainPid
from cranelab.core.fields import Number, Section, merged
from cranelab.core.plugins import construct, hint
from cranelab.core.protocols import Controller
from cranelab.scenarios.fmu import INPUTS, OUTPUTS, FmuAdapter
from cranelab.scenarios.params import Hashable, Names, Params

BUILT_IN = ("antisway", "pid", "fmu")
_OWN = "Own"  # no kind in lower case can be taken for it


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
    """PID with sway feedback. The default."""
    params: AntiswayParams = AntiswayParams()


class PidController(Section):
    kind: Literal["pid"] = "pid"
    """Plain PID, the baseline."""
    params: PidParams = PidParams()


class FmuController(Section):
    kind: Literal["fmu"] = "fmu"
    """An FMU of yours."""
    file: str = Field(max_length=4096)
    """A co-simulation FMU, relative to the scenario."""
    params: Params = Hashable()
    """Its parameters."""
    signals: Names = Hashable()
    """The FMU's name for each input or output that it does not call as cranelab does."""

    @field_validator("signals")
    @classmethod
    def _are_ours(cls, signals: dict[str, str]) -> dict[str, str]:
        for name in signals.keys() - {*INPUTS, *OUTPUTS}:
            raise ValueError(f"no '{name}'; {hint(name, INPUTS + OUTPUTS, 'the signals')}")
        return signals


class OwnController(Section):
    kind: str = Field(max_length=400)
    """A class in `file`, or `package.module:Class`."""
    file: str | None = Field(default=None, max_length=4096)
    """A Python file, relative to the scenario. Running the scenario runs it."""
    params: Params = Hashable()
    """The class's keyword arguments."""


def _with_kind(value: Any) -> Any:
    return {"kind": value} if isinstance(value, str) else value


def _tag(value: Any) -> str:
    """With a file, even a class called PID is the user's."""
    if isinstance(value, Section):
        value = dict(value)
    if not isinstance(value, dict):
        return "antisway"  # which says that it should be a set of keys
    file = value.get("file")
    usual = "fmu" if str(file).lower().endswith(".fmu") else "antisway"
    kind = str(value.get("kind", usual)).strip()
    return _OWN if kind.lower() != "fmu" and (file or ":" in kind) else kind.lower()


def _in_lower_case(value: Any) -> Any:
    has_kind = isinstance(value, dict) and "kind" in value
    return value | {"kind": _tag(value)} if has_kind and _tag(value) in BUILT_IN else value


ControllerConfig = Annotated[
    Annotated[AntiswayController, Tag("antisway")]
    | Annotated[PidController, Tag("pid")]
    | Annotated[FmuController, Tag("fmu")]
    | Annotated[OwnController, Tag(_OWN)],
    Discriminator(_tag),
    BeforeValidator(_in_lower_case),
    BeforeValidator(_with_kind),
]


def law(config: ControllerConfig) -> Controller:
    """This, and never the loading of a scenario, runs a user's code. Raises `InputError`."""
    if isinstance(config, OwnController):
        return construct(
            config.kind, config.file, config.params, key="controller.params", protocol=Controller
        )
    if isinstance(config, FmuController):
        return FmuAdapter(config.file, config.params, config.signals)
    if isinstance(config, PidController):
        return PlainPid(PidTuning(**config.params.model_dump()))
    return AntiswayPid(AntiswayTuning(**config.params.model_dump()))


def with_params(config: ControllerConfig, params: dict[str, Any]) -> ControllerConfig:
    """Raises pydantic's `ValidationError`."""
    old = config.model_dump()
    return config.model_validate(old | {"params": merged(old["params"], params)})


def gain_ranges(config: ControllerConfig) -> dict[str, tuple[float, float, float]]:
    """Each number among its params, with the least and the most that are worth trying."""
    ranges = {}
    for name, value in config.model_dump()["params"].items():
        if isinstance(config, AntiswayController):
            low, high = AntiswayParams.model_fields[name].metadata[:2]
            ranges[name] = (value, low.ge, high.le)
        elif type(value) is float:
            far = 4 * value or 1.0
            ranges[name] = (value, min(far, 0.0), max(far, 0.0))
    return ranges
