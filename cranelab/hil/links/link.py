"""What every link does, and opening the one that a rig file names."""

import math
import os
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from cranelab.core.errors import InputError
from cranelab.core.plugins import load_class, their_traceback
from cranelab.hil.links.keys import LinkConfig
from cranelab.hil.tags import Address

Values = Mapping[Address, float]

EMULATOR_URI = "urn:cranelab:emulator"  # its OPC UA namespace, and its Modbus product code


class LinkError(Exception):
    """No sound answer came. After a write, that means unknown, and not undone."""


class Link(Protocol):
    def read(self, addresses: Sequence[Address]) -> Values: ...

    def write(self, values: Values) -> None:
        """In the order given."""

    def is_the_emulator(self) -> bool:
        """Whether the peer says that it is cranelab's own emulator."""

    def close(self) -> None: ...


def open_link(keys: LinkConfig, reads: Sequence[Address], writes: Sequence[Address]) -> Link:
    """It writes nothing. Raises `LinkError`, or `InputError` for a missing file or secret."""
    if keys.protocol == "driver":
        return _UsersLink(keys)
    if keys.protocol == "opcua":
        from cranelab.hil.links.opcua import OpcuaLink

        return OpcuaLink(keys, reads, writes)
    from cranelab.hil.links.modbus import ModbusLink

    return ModbusLink(keys)


def refuse_non_finite(values: Values) -> None:
    """A float register would carry NaN to the drive, and a bit would take it for true."""
    for address, value in values.items():
        if not math.isfinite(value):
            raise LinkError(f"{address}: {value} is not a number that can be sent")


def secret(variable: str) -> str:
    if not (value := os.environ.get(variable)):
        raise InputError(f"the environment variable {variable}, which the rig names, is not set")
    return value


class _UsersLink:
    def __init__(self, keys: LinkConfig) -> None:
        driver = load_class(keys.kind or "", keys.file)
        self._driver = self._call(lambda: driver(**keys.params or {}))

    def read(self, addresses: Sequence[Address]) -> Values:
        def ask() -> Values:
            found = self._driver.read([address.at for address in addresses])
            return {address: float(found[address.at]) for address in addresses}

        return self._call(ask)

    def write(self, values: Values) -> None:
        refuse_non_finite(values)
        self._call(lambda: self._driver.write({one.at: value for one, value in values.items()}))

    def is_the_emulator(self) -> bool:
        return False

    def close(self) -> None:
        self._call(lambda: self._driver.close())

    @staticmethod
    def _call(work: Any) -> Any:
        try:
            return work()
        except (Exception, SystemExit) as error:
            raise LinkError(f"its driver failed\n{their_traceback(error)}") from None
