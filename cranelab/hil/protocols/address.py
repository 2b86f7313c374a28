"""What the rest of cranelab knows of an address, whatever its protocol."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from cranelab.core.fields import Section


@dataclass(frozen=True, slots=True)
class Address:
    """Where one raw number lives. The defaults suit a variable that is known by its name."""

    link: str

    @property
    def device(self) -> int | None:
        """Which device it is in, if its protocol tells a link's devices apart."""
        return None

    @property
    def cells(self) -> Sequence[Hashable]:
        """The storage that it takes up at its link's peer. Addresses that share any overlap."""
        raise NotImplementedError

    def as_stored(self, value: float) -> float:
        """What would be read back after writing `value`. Raises `ValueError` if it cannot fit."""
        return value

    def other_readings(self, value: float) -> Mapping[str, float]:
        """What `value` would have been under each other setting of its link, by that setting."""
        return {}


Values = Mapping[Address, float]


class AddressConfig(Section):
    """The keys that one protocol adds to a tag. Its checks raise `ValueError`."""

    AREAS: ClassVar[tuple[str, ...]] = ()  # the keys of which a tag has exactly one

    def to_address(self, link: str) -> Address:
        return Address(link)

    def check_bit(self, bit: int) -> None:
        """Refuse a bit that the address does not have."""

    def check_number(self) -> None:
        """Refuse an address that cannot hold a measured number."""
