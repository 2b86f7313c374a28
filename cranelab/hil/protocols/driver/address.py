"""A name that the user's driver knows."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from cranelab.hil.fields import Name
from cranelab.hil.protocols.address import Address, AddressConfig


@dataclass(frozen=True, slots=True)
class KeyAddress(Address):
    key: str

    def __str__(self) -> str:
        return f"key {self.key}"

    @property
    def cells(self) -> Sequence[Hashable]:
        return [self.key]


class KeyAddressConfig(AddressConfig):
    AREAS = ("key",)

    key: Name | None = None
    """A name that a driver of your own knows."""

    def to_address(self, link: str) -> KeyAddress:
        assert self.key is not None
        return KeyAddress(link, self.key)


ADDRESS_CONFIG = KeyAddressConfig
