"""A Modbus register or bit."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import Field, model_validator

from cranelab.core.fields import Whole, Word
from cranelab.hil.protocols.address import Address, AddressConfig
from cranelab.hil.protocols.modbus.words import WordType, from_words, to_words

Register = Annotated[Whole, Field(ge=0, le=465_536)]
Unit = Annotated[Whole, Field(ge=0, le=255)]


@dataclass(frozen=True, slots=True)
class ModbusAddress(Address):
    unit: int | None
    area: str
    at: int  # counted from the link's `address_base`
    type: WordType | None  # a single bit has none

    def __str__(self) -> str:
        return f"{self.area} {self.at}" + ("" if self.unit is None else f" of unit {self.unit}")

    @property
    def words(self) -> int:
        return 2 if self.type and self.type.endswith("32") else 1

    @property
    def device(self) -> int | None:
        return self.unit

    @property
    def cells(self) -> Sequence[Hashable]:
        return [(self.unit, self.area, at) for at in range(self.at, self.at + self.words)]

    def as_stored(self, value: float) -> float:
        return from_words(to_words(value, self.type, low_first=False), self.type, low_first=False)

    def other_readings(self, value: float) -> Mapping[str, float]:
        if self.words == 1:
            return {}
        words = to_words(value, self.type, low_first=False)
        return {"the other word_order": from_words(words, self.type, low_first=True)}


class ModbusAddressConfig(AddressConfig):
    AREAS = ("holding", "input", "coil", "discrete")

    holding: Register | None = None
    """A Modbus holding register, numbered from the link's `address_base`."""
    input: Register | None = None
    """A Modbus input register. It cannot be written."""
    coil: Register | None = None
    """A Modbus coil: one bit."""
    discrete: Register | None = None
    """A Modbus discrete input: one bit, which cannot be written."""
    type: Word[WordType] | None = None
    """What a register holds. A number needs it; a word or a flag is `uint16` without it."""
    unit: Unit | None = None
    """Its Modbus unit: by default its section's, or else its link's."""

    @property
    def _is_a_register(self) -> bool:
        return self.holding is not None or self.input is not None

    @model_validator(mode="after")
    def _only_a_register_has_a_type(self) -> Self:
        if self.type and not self._is_a_register:
            raise ValueError("type is only for holding and input registers")
        return self

    def to_address(self, link: str) -> ModbusAddress:
        area = next(one for one in ModbusAddressConfig.AREAS if getattr(self, one) is not None)
        kind = (self.type or "uint16") if self._is_a_register else None
        return ModbusAddress(link, self.unit, area, getattr(self, area), kind)

    def check_bit(self, bit: int) -> None:
        if not self._is_a_register or self.type == "float32":
            raise ValueError("only a whole-number register has bits")
        if bit >= 16 and self.type not in ("int32", "uint32"):
            raise ValueError("a 16-bit register has bits 0 to 15")

    def check_number(self) -> None:
        if not self._is_a_register:
            raise ValueError("a number needs a holding or input register, not a single bit")
        if self.type is None:
            raise ValueError("give its type: int16, uint16, int32, uint32 or float32")


ADDRESS_CONFIG = ModbusAddressConfig
