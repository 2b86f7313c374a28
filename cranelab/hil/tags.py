"""Where one signal of a rig lives, and what its number means."""

import re
from functools import cached_property
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from cranelab.core.fields import Number, Section, Switch, Whole, Word

WordType = Literal["int16", "uint16", "int32", "uint32", "float32"]
MODBUS_AREAS = ("holding", "input", "coil", "discrete")
AREAS = (*MODBUS_AREAS, "node", "key", "fixed")

Register = Annotated[Whole, Field(ge=0, le=465_536)]
Unit = Annotated[Whole, Field(ge=0, le=255)]
Name = Annotated[str, Field(min_length=1, max_length=1000)]
_NODE = re.compile(r"(nsu=[^;]+;)?(i=\d+|[sgb]=.+)")


class Address(NamedTuple):
    link: str
    unit: int | None
    area: str
    at: int | str
    type: WordType | None

    def __str__(self) -> str:
        return f"{self.area} {self.at}" + ("" if self.unit is None else f" of unit {self.unit}")

    @property
    def words(self) -> int:
        return 2 if self.type and self.type.endswith("32") else 1


class Tag(Section):
    holding: Register | None = None
    """A Modbus holding register, numbered from the link's `address_base`."""
    input: Register | None = None
    """A Modbus input register. It cannot be written."""
    coil: Register | None = None
    """A Modbus coil: one bit."""
    discrete: Register | None = None
    """A Modbus discrete input: one bit, which cannot be written."""
    node: Name | None = None
    """An OPC UA node, as `nsu=NAMESPACE-URI;s=NAME`. Its type is read from the server."""
    key: Name | None = None
    """A name that a driver of your own knows."""
    fixed: Number | None = None
    """A value that you state, in place of a signal. Only for tilt, wind, a watchdog and the job."""
    type: Word[WordType] | None = None
    """What a register holds. A number needs it; a word or a flag is `uint16` without it."""
    link: str | None = None
    """The link that it is on: by default its section's, or the only one."""
    unit: Unit | None = None
    """Its Modbus unit: by default its section's, or else its link's."""

    @property
    def area(self) -> str:
        return next(area for area in AREAS if getattr(self, area) is not None)

    @cached_property
    def address(self) -> Address:
        area = self.area
        in_words = area in ("holding", "input")
        return Address(
            self.link or "",
            self.unit if area in MODBUS_AREAS else None,
            area,
            getattr(self, area),
            (self.type or "uint16") if in_words else None,
        )

    @model_validator(mode="after")
    def _is_in_one_place(self) -> Self:
        if sum(getattr(self, area) is not None for area in AREAS) != 1:
            raise ValueError(f"give exactly one of {', '.join(AREAS)}")
        if self.type and self.area not in ("holding", "input"):
            raise ValueError("type is only for holding and input registers")
        if self.node and not _NODE.fullmatch(self.node):
            cause = "a namespace's index can change, so " if self.node.startswith("ns=") else ""
            raise ValueError(f"{cause}write the node as nsu=NAMESPACE-URI;s=NAME")
        return self


class Flag(Tag):
    """True if it is not zero."""

    bit: Annotated[Whole, Field(ge=0, le=31)] | None = None
    """The one bit of the word that is meant, counted from 0 at the lowest."""
    invert: Switch = False
    """The flag is on when the signal is 0."""

    @model_validator(mode="after")
    def _bit_is_in_the_word(self) -> Self:
        if self.bit is not None and self.area in MODBUS_AREAS:
            if self.area in ("coil", "discrete") or self.type == "float32":
                raise ValueError("only a whole-number register has bits")
            if self.bit >= 16 * self.address.words:
                raise ValueError("a 16-bit register has bits 0 to 15")
        return self


class Value(Tag):
    """In the unit of its key's name, once multiplied by `scale`."""

    scale: Number | None = None
    """What one count is, in the unit that the tag's key ends in."""

    @model_validator(mode="after")
    def _is_spelt_out(self) -> Self:
        if self.area in ("coil", "discrete"):
            raise ValueError("a number needs a holding or input register, not a single bit")
        if self.area in MODBUS_AREAS and self.type is None:
            raise ValueError("give its type: int16, uint16, int32, uint32 or float32")
        if self.fixed is None and not self.scale:
            raise ValueError("give its scale: what one count is, in the unit of this key")
        if self.fixed is not None and self.scale is not None:
            raise ValueError("a fixed value has no scale")
        return self
