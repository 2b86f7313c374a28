"""Where one signal of a rig lives, and what its number means."""

from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import Field, create_model, model_validator

from cranelab.core.fields import Number, Switch, Whole
from cranelab.hil.protocols.address import Address, AddressConfig
from cranelab.hil.protocols.registry import PROTOCOLS

_CONFIGS: list[type[AddressConfig]] = [
    protocol.module("address").ADDRESS_CONFIG for protocol in PROTOCOLS.values()
]
_BY_AREA = {area: config for config in _CONFIGS for area in config.AREAS} | {"fixed": AddressConfig}
AREAS = tuple(_BY_AREA)

if TYPE_CHECKING:  # so that code outside a protocol's folder cannot use its keys
    _AnyAddress = AddressConfig
else:
    _AnyAddress = create_model("_AnyAddress", __base__=tuple(reversed(_CONFIGS)))


class Tag(_AnyAddress):
    """One signal. It takes every protocol's address keys, and has exactly one of `AREAS`."""

    fixed: Number | None = None
    """A value that you state, in place of a signal. Only for tilt, wind, a watchdog and the job."""
    link: str | None = None
    """The link that it is on: by default its section's, or the only one."""

    @property
    def area(self) -> str:
        return next(area for area in AREAS if getattr(self, area) is not None)

    @cached_property
    def address(self) -> Address:
        return _BY_AREA[self.area].to_address(self, self.link or "")

    @model_validator(mode="after")
    def _is_in_one_place(self) -> Self:
        if sum(getattr(self, area) is not None for area in AREAS) != 1:
            raise ValueError(f"give exactly one of {', '.join(AREAS)}")
        return self


class Flag(Tag):
    """A signal that is true if it is not zero."""

    bit: Annotated[Whole, Field(ge=0, le=31)] | None = None
    """The one bit of the word that is meant, counted from 0 at the lowest."""
    invert: Switch = False
    """The flag is on when the signal is 0."""

    @model_validator(mode="after")
    def _bit_is_in_the_word(self) -> Self:
        if self.bit is not None:
            _BY_AREA[self.area].check_bit(self, self.bit)
        return self


class Value(Tag):
    """A number, in the unit of its key's name once it is multiplied by `scale`."""

    scale: Number | None = None
    """What one count is, in the unit that the tag's key ends in."""

    @model_validator(mode="after")
    def _is_spelt_out(self) -> Self:
        _BY_AREA[self.area].check_number(self)
        if self.fixed is None and not self.scale:
            raise ValueError("give its scale: what one count is, in the unit of this key")
        if self.fixed is not None and self.scale is not None:
            raise ValueError("a fixed value has no scale")
        return self
