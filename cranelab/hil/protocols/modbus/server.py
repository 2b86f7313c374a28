"""A `Memory` as holding registers, over Modbus TCP."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, cast

from pymodbus import ModbusDeviceIdentification
from pymodbus.constants import ExcCodes
from pymodbus.server import ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice

from cranelab.core.errors import MachineError
from cranelab.hil.protocols.address import Address
from cranelab.hil.protocols.link import EMULATOR_URI
from cranelab.hil.protocols.modbus.address import ModbusAddress
from cranelab.hil.protocols.modbus.config import ModbusTcpConfig
from cranelab.hil.protocols.modbus.words import from_words, to_words
from cranelab.hil.servers.memory import Memory
from cranelab.hil.wiring import Wiring

_WRITES = (5, 6, 15, 16, 22, 23)
_OF_HOLDING_REGISTERS = (3, 6, 16, 23)


@asynccontextmanager
async def serve(
    wiring: Wiring, memory: Memory, host: str, *, any_port: bool = False
) -> AsyncIterator[int]:
    """Yields the port that it listens on: that of the link, or with `any_port` a free one."""
    [config] = wiring.links.values()
    assert isinstance(config, ModbusTcpConfig)
    units: dict[int, dict[int, ModbusAddress]] = {}
    for address in memory.values:
        assert isinstance(address, ModbusAddress)
        units.setdefault(address.unit or 0, {})[config.on_the_wire(address)] = address

    def count(sending: bool, request: Any) -> Any:
        if not sending:
            memory.requests += request.function_code in _WRITES
            memory.note_message(request.dev_id)
        return request

    devices = [
        SimDevice(
            unit,
            SimData(0, count=max(tags) + 2, datatype=DataType.REGISTERS),
            action=partial(_access, memory, tags, config.word_order == "low-first"),
        )
        for unit, tags in units.items()
    ]
    port = 0 if any_port else config.port
    identity = ModbusDeviceIdentification(info={0: "cranelab", 1: EMULATOR_URI, 2: "1"})
    server = ModbusTcpServer(devices, address=(host, port), identity=identity, trace_pdu=count)
    try:
        await server.serve_forever(background=True)
    except RuntimeError:
        raise MachineError(f"cannot listen on {host}:{port}; is it in use?") from None
    try:
        yield cast(asyncio.Server, server.transport).sockets[0].getsockname()[1]
    finally:
        await server.shutdown()


async def _access(
    memory: Memory,
    tags: dict[int, ModbusAddress],
    low_first: bool,
    function: int,
    _first: int,
    start: int,
    count: int,
    registers: list[int],
    written: Any,
) -> ExcCodes | None:
    if function not in _OF_HOLDING_REGISTERS:
        return ExcCodes.ILLEGAL_FUNCTION
    asked = {at: tag for at, tag in tags.items() if start - tag.words < at < start + count}
    if not written:
        for at, tag in asked.items():
            words = to_words(memory.values[tag], tag.type, low_first=low_first)
            registers[at : at + tag.words] = words
        return None
    whole: dict[Address, float] = {
        tag: from_words(written[at - start : at - start + tag.words], tag.type, low_first=low_first)
        for at, tag in asked.items()
        if tag in memory.writable and start <= at <= start + count - tag.words
    }
    if sum(tag.words for tag in asked.values() if tag in whole) != count:
        return ExcCodes.ILLEGAL_ADDRESS
    memory.receive(whole)
    return None
