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
_WORDS = (*_DRIVEN, "control", "status")
CIA402_SETTINGS = ("mode_display", "quick_stop_option", "disable_operation_option")
# For each profile: the keys that it needs, and those that it may also have.
_KEYS = {
    "sim": ((), ()),
    "manual": (_READ, ()),
    "plain": (_DRIVEN, ("forward", "reverse", "run", "ready", "fault", "brake_open")),
    "abb": (_WORDS, ("brake_open",)),
    "cia402": (_WORDS, ("brake_open", "mode", *CIA402_SETTINGS)),
}


class Watchdog(Section):
    """The drive's or the PLC's own timeout: the only stop that a dead computer leaves."""

    timeout_ms: Value
    """How long the drive runs on without a command. Arming needs at most 250."""
    action: Tag
    """What the drive does when that time is up, as its own number."""
    braked_stop: tuple[Number, ...] = ()
    """The values of `action` that end in a ramp and a closed brake."""
    trip: tuple[Number, ...] = ()
    """The values that take the torque away at once. For `abb`, 1 and 4 always count so."""
    brake_control: Flag | None = None
    """On if the drive closes the brake when it trips: ABB's 44.06. Only a bench may lack it."""


def _with_units(length: str) -> Callable[[str], str]:
    suffixes = dict.fromkeys(("zero", "travel", "position"), f"_{length}")
    suffixes |= dict.fromkeys(("speed", "command", "tolerance"), f"_{length}ps")
    return lambda name: name + suffixes.get(name, "")


class AxisConfig(Section):
    model_config = ConfigDict(alias_generator=_with_units("m"), serialize_by_alias=True)
    TO_SI: ClassVar[float] = 1.0
    UNIT: ClassVar[str] = "m"
    TOLERANCE: ClassVar[float] = 0.05  # about as much at a twistlock, for each kind of axis

    profile: Word[Literal["abb", "cia402", "plain", "manual", "sim"]]
    """How it is commanded. `manual` is only read, and `sim` is simulated."""
    link: str | None = None
    """The link of its tags that name none. A lone link need not be named."""
    unit: Whole | None = None
    """The Modbus unit of its tags that name none."""
    sign: Literal[1, -1] | None = None
    """It turns the position, the speed and the command. A negative `scale` turns one alone."""
    zero: Number | None = None
    """position = sign × (raw × scale − zero)."""
    travel: Pair[Number] | None = None
    """The least and the greatest position that it may be sent to."""
    position: Value | None = None
    """The encoder's reading. The hoist's is the ropes' length, so it grows downward."""
    speed: Value | None = None
    """The measured speed."""
    command: Value | None = None
    """An output: the speed reference."""
    control: Tag | None = None
    """An output: the control word of `abb` or `cia402`."""
    status: Tag | None = None
    """The status word of `abb` or `cia402`."""
    mode: Word[Literal["vl", "pv"]] | None = None
    """The mode that a `cia402` drive is set to: velocity (2) or profile velocity (3)."""
    mode_display: Tag | None = None
    """A `cia402` drive's 0x6061. Arming needs it to show `mode`."""
    quick_stop_option: Tag | None = None
    """A `cia402` drive's 0x605A. Arming needs a quick stop that slows down under power."""
    disable_operation_option: Tag | None = None
    """A `cia402` drive's 0x605C. Arming needs 1, which slows down on the ramp."""
    forward: Flag | None = None
    """An output of `plain`, on for a positive command, which is then sent as a magnitude."""
    reverse: Flag | None = None
    """An output of `plain`, on for a negative command. It goes with `forward`."""
    run: Flag | None = None
    """An output of `plain`, on while the drive is to run."""
    ready: Flag | None = None
    """An input of `plain`, on while the drive can follow a command."""
    fault: Flag | None = None
    """An input of `plain`, on while the drive has a fault."""
    brake_open: Flag | None = None
    """An input, on once the brake is open. An `abb` or `cia402` hoist needs it."""
    watchdog: Watchdog | None = None
    """The drive's or the PLC's own timeout. Every commanded axis needs it."""
    tolerance: Annotated[Number, Field(gt=0, le=1)] | None = None
    """How far the speed may depart from the command: by default 0.05 m/s, or 0.3°/s."""
    delay_ms: Number = Field(default=150.0, ge=0, le=1500)
    """How late the drive may answer, beside its lag."""

    @model_validator(mode="before")
    @classmethod
    def _sim_is_one_word(cls, data: Any) -> Any:
        return {"profile": data} if isinstance(data, str) else data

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
        if self.command and not self.forward:
            try:
                self.command.address.as_stored(-1)
            except ValueError:
                raise ValueError("an unsigned command needs forward and reverse bits") from None
        return self

    @property
    def is_driven(self) -> bool:
        return self.profile not in ("manual", "sim")


class SkewConfig(AxisConfig):
    model_config = ConfigDict(alias_generator=_with_units("deg"))
    TO_SI: ClassVar[float] = math.pi / 180
    UNIT: ClassVar[str] = "deg"
    TOLERANCE: ClassVar[float] = 0.3


class AxesConfig(Section):
    trolley: AxisConfig
    """The axis along x, or `sim`."""
    gantry: AxisConfig
    """The axis along y, or `sim`."""
    skew: SkewConfig | None = None
    """The spreader's turn, anticlockwise from above, or `sim`. With `crane.skew: none`, omit it."""
    hoist: AxisConfig
    """The ropes' length, or `sim`."""

    @property
    def by_name(self) -> dict[str, AxisConfig]:
        return {name: config for name, config in self if config is not None}
