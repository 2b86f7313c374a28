"""A Modbus link's section of a rig file."""

import os
from typing import Annotated, Literal

from pydantic import Field

from cranelab.core.fields import Whole, Word
from cranelab.hil.fields import Host, Port
from cranelab.hil.protocols.link import LinkConfig, tcp_peer
from cranelab.hil.protocols.modbus.address import ModbusAddress, ModbusAddressConfig, Unit

_FIRST_OF_AREA = {"coil": 0, "discrete": 1, "input": 3, "holding": 4}


class ModbusConfig(LinkConfig):
    AREAS = ModbusAddressConfig.AREAS
    DECODING = "its type, and the link's address_base and word_order"

    unit: Unit | None = None
    """Modbus: the unit of the tags that name none, themselves or in their section."""
    address_base: Literal[0, 1, 40001, 400001]
    """Modbus: the number that you give the first holding register."""
    word_order: Word[Literal["high-first", "low-first"]]
    """Modbus: which half of a 32-bit value is in its first register."""

    def check_address(self, address: ModbusAddress, *, written: bool) -> None:
        if address.unit is None:
            raise ValueError("give its Modbus unit: here, on its section or on its link")
        if written and address.area in ("input", "discrete"):
            raise ValueError(f"{address.area} cannot be written; an output needs holding or coil")
        self.on_the_wire(address)

    def register_index(self, address: ModbusAddress) -> int | None:
        is_one = address.area == "holding" and address.words == 1
        return self.on_the_wire(address) if is_one else None

    def on_the_wire(self, address: ModbusAddress) -> int:
        """The address as it is sent, counted from 0. Raises `ValueError`."""
        base, at, first = int(self.address_base), address.at, _FIRST_OF_AREA[address.area]
        if base > 1:
            base = first * (base // 4) + 1
        elif first and any(first * size < at < (first + 1) * size for size in (10**4, 10**5)):
            raise ValueError(
                f"{at} looks like a manual's number, but address_base is {base}; to number"
                " registers as a manual does, set address_base to 40001 or 400001"
            )
        count = 9999 if self.address_base == 40001 else 65536
        if not 0 <= at - base <= count - address.words:
            span = f"{base} to {base + count - address.words}"
            raise ValueError(f"with address_base {self.address_base}, {address.area} is {span}")
        return at - base


class ModbusTcpConfig(ModbusConfig):
    protocol: Literal["modbus-tcp"]
    """Modbus over TCP."""
    host: Host
    """Modbus TCP: the server's name or address."""
    port: Port
    """Modbus TCP: the server's port."""

    @property
    def place(self) -> str:
        return f"{self.host}:{self.port}"

    def peer(self) -> str:
        return tcp_peer(self.host, self.port)


class ModbusRtuConfig(ModbusConfig):
    FILES = ("device",)

    protocol: Literal["modbus-rtu"]
    """Modbus over a serial line."""
    device: Annotated[str, Field(pattern=r"^[^:]+$|^/", max_length=1000)]
    """Modbus RTU: the serial port's path."""
    baud: Annotated[Whole, Field(ge=1200, le=4_000_000)]
    """Modbus RTU: the line's bits a second."""
    parity: Word[Literal["none", "even", "odd"]]
    """Modbus RTU: the line's parity."""
    stop_bits: Literal[1, 2]
    """Modbus RTU: the line's stop bits."""

    @property
    def place(self) -> str:
        return self.device

    def peer(self) -> str:
        return os.path.realpath(self.device)

    def check_address(self, address: ModbusAddress, *, written: bool) -> None:
        if address.unit == 0:
            raise ValueError(
                "on a serial line, unit 0 is a broadcast to every drive; give the drive's own"
            )
        super().check_address(address, written=written)


LINK_CONFIGS = (ModbusTcpConfig, ModbusRtuConfig)
