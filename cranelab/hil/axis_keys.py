"""The `axes` section of a rig file. Keys take the axis's unit: metres, or degrees for the skew."""

import math
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from cranelab.core.fields import Number, Pair, Section, Whole, Word, require_keys
from cranelab.hil.tags import Flag, Tag, Value

_READ = ("sign", "zero", "travel", "position", "speed")
_DRIVEN = (*_READ, "command", "watchdog")
_ALWAYS = ("profile", "link", "unit", "tolerance", "delay_ms")
_WORDS = ((*_DRIVEN, "control", "status"), ("brake_open",))
# For each profile: the keys that it needs, and those that it may also have.
_KEYS = {
    "sim": ((), ()),
    "manual": (_READ, ()),
    "plain": (_DRIVEN, ("forward", "reverse", "run", "ready", "fault", "brake_open")),
    "abb": _WORDS,
    "cia402": _WORDS,
}


class Watchdog(Section):
    """The drive's or the PLC's own timeout: the only stop that a dead computer leaves."""

    timeout_ms: Value
    action: Tag
    braked_stop: tuple[Number, ...] = Field(min_length=1)
    """The values of `action` that end in a ramp and a closed brake."""


def _with_units(length: str) -> Callable[[str], str]:
    suffixes = dict.fromkeys(("zero", "travel", "position"), f"_{length}")
    suffixes |= dict.fromkeys(("speed", "command", "tolerance"), f"_{length}ps")
    return lambda name: name + suffixes.get(name, "")


class AxisKeys(Section):
    model_config = ConfigDict(alias_generator=_with_units("m"), serialize_by_alias=True)
    TO_SI: ClassVar[float] = 1.0
    UNIT: ClassVar[str] = "m"
    TOLERANCE: ClassVar[float] = 0.05  # about as much at a twistlock, for each kind of axis

    profile: Word[Literal["abb", "cia402", "plain", "manual", "sim"]]
    link: str | None = None
    unit: Whole | None = None
    sign: Literal[1, -1] | None = None
    zero: Number | None = None
    travel: Pair[Number] | None = None
    position: Value | None = None
    speed: Value | None = None
    command: Value | None = None
    control: Tag | None = None
    status: Tag | None = None
    forward: Flag | None = None
    reverse: Flag | None = None
    run: Flag | None = None
    ready: Flag | None = None
    fault: Flag | None = None
    brake_open: Flag | None = None
    watchdog: Watchdog | None = None
    tolerance: Annotated[Number, Field(gt=0, le=1)] | None = None
    delay_ms: Number = Field(default=150.0, ge=0, le=1500)

    @model_validator(mode="before")
    @classmethod
    def _sim_is_one_word(cls, keys: Any) -> Any:
        return {"profile": keys} if isinstance(keys, str) else keys

    @model_validator(mode="after")
    def _fits_its_profile(self) -> Self:
        needed, allowed = _KEYS[self.profile]
        require_keys(self, f"profile {self.profile}", needed, (*allowed, *_ALWAYS))
        if self.travel and self.travel[0] >= self.travel[1]:
            raise ValueError(f"travel_{self.UNIT} is the least position, and then the greatest")
        if (self.forward is None) != (self.reverse is None):
            raise ValueError("give forward and reverse together")
        if self.command and self.forward and (self.command.scale or 0) < 0:
            raise ValueError("with forward and reverse, the command's scale must be positive")
        if self.command and not self.forward and (self.command.type or "").startswith("u"):
            raise ValueError("an unsigned command needs forward and reverse bits")
        return self

    @property
    def is_driven(self) -> bool:
        return self.profile not in ("manual", "sim")


class SkewKeys(AxisKeys):
    model_config = ConfigDict(alias_generator=_with_units("deg"))
    TO_SI: ClassVar[float] = math.pi / 180
    UNIT: ClassVar[str] = "deg"
    TOLERANCE: ClassVar[float] = 0.3


class AxesKeys(Section):
    trolley: AxisKeys
    gantry: AxisKeys
    skew: SkewKeys
    hoist: AxisKeys
