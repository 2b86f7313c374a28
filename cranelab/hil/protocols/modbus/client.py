"""The Modbus client, over TCP or a serial line."""

import logging
import socket
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from pymodbus.client import ModbusSerialClient, ModbusTcpClient
from pymodbus.exceptions import ConnectionException, ModbusException
from pymodbus.pdu import ModbusPDU

from cranelab.hil.protocols.link import EMULATOR_URI, Link, LinkError, refuse_non_finite
from cranelab.hil.protocols.modbus.address import ModbusAddress
from cranelab.hil.protocols.modbus.config import ModbusRtuConfig, ModbusTcpConfig
from cranelab.hil.protocols.modbus.words import from_words, to_words

Values = Mapping[ModbusAddress, float]

QUIET_S = 0.5
_CONNECT_S = 2.0
_HURRIED_S = 0.004
_MAX_WORDS = 120
_WRITES = (5, 6, 15, 16)
_EXCEPTION_BIT = 0x80
_REFUSALS = {
    1: "it does not have that function",
    2: "it has no such address; check address_base",
    3: "it does not take that value",
    4: "the device failed",
    10: "the gateway has no path to that unit",
    11: "the unit behind the gateway did not answer",
}

logging.getLogger("pymodbus").addHandler(logging.NullHandler())


@dataclass(slots=True)
class _Run:
    """Adjacent addresses, for one request. A gap may be an address that does not exist."""

    start: int
    count: int
    members: list[tuple[ModbusAddress, int]]  # with the offset of each

    @property
    def first(self) -> ModbusAddress:
        return self.members[0][0]


def open_link(
    config: ModbusTcpConfig | ModbusRtuConfig,
    reads: Sequence[ModbusAddress],
    writes: Sequence[ModbusAddress],
) -> Link[ModbusAddress]:
    return ModbusLink(config)


class ModbusLink:
    def __init__(self, config: ModbusTcpConfig | ModbusRtuConfig) -> None:
        self._config, self._low_first = config, config.word_order == "low-first"
        self._runs = lru_cache(maxsize=16)(self._in_runs)
        self._request: ModbusPDU  # the last one sent
        self._client: ModbusTcpClient | ModbusSerialClient
        self._is_serial = isinstance(config, ModbusRtuConfig)
        if isinstance(config, ModbusRtuConfig):
            self._client = ModbusSerialClient(
                config.device,
                baudrate=config.baud,
                parity=config.parity[0].upper(),
                stopbits=config.stop_bits,
                timeout=config.timeout_ms / 1000,
                retries=0,
                trace_pdu=self._note,
            )
        else:
            self._client = ModbusTcpClient(
                config.host, port=config.port, timeout=_CONNECT_S, retries=0, trace_pdu=self._note
            )
        if not self._client.connect():
            raise LinkError(
                "the port cannot be opened, or is in use"
                if self._is_serial
                else "nothing accepts a connection there"
            )
        if isinstance(self._client.socket, socket.socket):
            self._client.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._unsettled = self._is_serial  # a reply to an earlier program may be on its way

    def read(self, addresses: Sequence[ModbusAddress]) -> Values:
        if self._unsettled:
            self._wait_for_quiet()
        client, values = self._client, {}
        asks: dict[str, Callable[..., Any]] = {
            "holding": client.read_holding_registers,
            "input": client.read_input_registers,
            "coil": client.read_coils,
            "discrete": client.read_discrete_inputs,
        }
        for run in self._runs(tuple(addresses)):
            first = run.first
            reply = self._ask(first, asks[first.area], run.start, count=run.count)
            words = reply.registers if first.type else reply.bits[: run.count]
            if len(words) != run.count:
                self._unsettled = True
                raise LinkError(f"{first}: {len(words)} values came, for {run.count}")
            for address, offset in run.members:
                own = words[offset : offset + address.words]
                values[address] = from_words(own, address.type, low_first=self._low_first)
        return values

    def write(self, values: Values) -> None:
        """Once a request has failed, only stops are sent, and each drive is tried for its own."""
        refuse_non_finite(values)
        failure, was_sound = None, not self._unsettled
        for run in self._runs(tuple(values)):
            try:
                self._write(run, values)
            except LinkError as error:
                failure = failure or error
                if was_sound:
                    break
        if failure:
            raise failure

    def is_the_emulator(self) -> bool:
        """By Read Device Identification, which a real device may well refuse."""
        if self._is_serial:
            return False
        try:
            reply: Any = self._client.read_device_information()
        except (ModbusException, OSError):
            return False
        return not reply.isError() and EMULATOR_URI.encode() in reply.information.values()

    def close(self) -> None:
        self._client.close()

    def _write(self, run: _Run, values: Values) -> None:
        first, client = run.first, self._client
        try:
            words = [
                word
                for address, _ in run.members
                for word in to_words(values[address], address.type, low_first=self._low_first)
            ]
        except ValueError as error:
            raise LinkError(f"{first}: {error}") from None
        if len(words) == 1:
            one = client.write_register if first.type else client.write_coil
            self._ask(first, one, run.start, words[0])
        else:
            many = client.write_registers if first.type else client.write_coils
            self._ask(first, many, run.start, words)

    def _ask(
        self, first: ModbusAddress, request: Callable[..., Any], *args: Any, **count: int
    ) -> Any:
        # A silent drive must not keep the next one's stop waiting. A serial line needs its time.
        hurried = self._unsettled and not self._is_serial
        timeout_s = _HURRIED_S if hurried else self._config.timeout_ms / 1000
        self._client.comm_params.timeout_connect = timeout_s
        self._client.transaction.comm_params.timeout_connect = timeout_s
        try:
            reply = request(*args, device_id=first.unit, **count)
        except (ConnectionException, OSError):
            self._client.close()
            cause = "the connection was lost"
        except ModbusException:
            cause = f"no reply came in {self._config.timeout_ms:g} ms"
        else:
            if not _answers(reply, self._request):
                cause = "the reply was to another request"
            elif reply.isError():
                cause = _REFUSALS.get(reply.exception_code, f"exception {reply.exception_code}")
            else:
                return reply
        self._unsettled = True
        raise LinkError(f"{first}: {cause}")

    def _note(self, sending: bool, message: ModbusPDU) -> ModbusPDU:
        if sending:
            self._request = message
        return message

    def _wait_for_quiet(self) -> None:
        """RTU's replies do not say what they answer, so a late one would pass for the next."""
        if isinstance(self._client, ModbusSerialClient) and (line := self._client.socket):
            for _ in range(6):
                line.reset_input_buffer()
                time.sleep(QUIET_S)
                if not line.in_waiting:
                    break
            else:
                raise LinkError("the line never falls quiet; is there another master on it?")
        self._unsettled = False

    def _in_runs(self, addresses: Iterable[ModbusAddress]) -> list[_Run]:
        """Those with the last address come last, so that a heartbeat vouches for the rest."""
        order = {address: index for index, address in enumerate(addresses)}
        runs: list[_Run] = []
        for address in sorted(order, key=lambda one: (one.unit, one.area, one.at)):
            start, run = self._config.on_the_wire(address), runs[-1] if runs else None
            if (
                run is None
                or (run.first.unit, run.first.area) != (address.unit, address.area)
                or start > run.start + run.count
                or start + address.words > run.start + _MAX_WORDS
            ):
                runs.append(run := _Run(start, 0, []))
            run.members.append((address, start - run.start))
            run.count = max(run.count, start + address.words - run.start)
        return sorted(runs, key=lambda run: max(order[address] for address, _ in run.members))


def _answers(reply: ModbusPDU, request: ModbusPDU) -> bool:
    """A stop cannot wait for the line to fall quiet, and pymodbus takes any reply for its own."""
    if reply.function_code & ~_EXCEPTION_BIT != request.function_code:
        return False
    return reply.function_code not in _WRITES or reply.address == request.address
