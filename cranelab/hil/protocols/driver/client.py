"""The user's driver as a `Link`. Whatever it raises becomes a `LinkError`."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from cranelab.core.plugins import load_class, their_traceback
from cranelab.core.secrets import masked, secrets_of
from cranelab.hil.protocols.driver.address import KeyAddress
from cranelab.hil.protocols.driver.config import DriverConfig
from cranelab.hil.protocols.link import Link, LinkError, refuse_non_finite

T = TypeVar("T")


def open_link(
    config: DriverConfig, reads: Sequence[KeyAddress], writes: Sequence[KeyAddress]
) -> Link[KeyAddress]:
    return DriverLink(config)


class DriverLink:
    def __init__(self, config: DriverConfig) -> None:
        self._secrets = list(secrets_of(config.params))
        driver = load_class(config.kind, config.file)
        self._driver = self._call(lambda: driver(**config.params or {}))

    def read(self, addresses: Sequence[KeyAddress]) -> Mapping[KeyAddress, float]:
        def ask() -> Mapping[KeyAddress, float]:
            found = self._driver.read([address.key for address in addresses])
            return {address: float(found[address.key]) for address in addresses}

        return self._call(ask)

    def write(self, values: Mapping[KeyAddress, float]) -> None:
        refuse_non_finite(values)
        self._call(lambda: self._driver.write({one.key: value for one, value in values.items()}))

    def is_the_emulator(self) -> bool:
        return False

    def close(self) -> None:
        self._call(lambda: self._driver.close())

    def _call(self, work: Callable[[], T]) -> T:
        try:
            return work()
        except (Exception, SystemExit) as error:
            trace = masked(their_traceback(error), self._secrets)
            raise LinkError(f"its driver failed\n{trace}") from None
