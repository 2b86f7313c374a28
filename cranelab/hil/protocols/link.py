"""What every link has: its section in a rig file, and the methods of its client."""

import contextlib
import math
import socket
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Protocol, TypeVar

from pydantic import Field

from cranelab.core.fields import Number, Section
from cranelab.hil.fields import Variable
from cranelab.hil.protocols.address import Address
from cranelab.hil.tags import Tag

A = TypeVar("A", bound=Address)

EMULATOR_URI = "urn:cranelab:emulator"  # by which its servers make themselves known
HEARTBEAT_S = 0.04  # a PLC's counter changes at least this often


class Heartbeat(Section):
    out: Tag | None = None
    """An output, which counts from 1 to 30000, a step with each command."""
    back: Tag
    """A tag that the PLC's program changes at least every 40 ms, to show that it runs."""


def next_beat(beat: int) -> int:
    return beat % 30_000 + 1


class Access(Section):
    tag: Tag
    """An output, which is given the code with each command."""
    code_env: Variable
    """The environment variable that holds the code, a whole number."""


class LinkConfig(Section):
    """One entry of a rig file's `links`. Each protocol adds its own keys."""

    AREAS: ClassVar[tuple[str, ...]]  # those that its tags may have
    FILES: ClassVar[tuple[str, ...]] = ()  # the keys that are paths, relative to the rig file
    DECODING: ClassVar[str] = "and its address"  # what else to check if a reading is nonsense
    ALWAYS_A_PLC: ClassVar[bool] = False  # its peer is never a drive with a timeout of its own

    protocol: str
    timeout_ms: Number = Field(default=60.0, ge=5, le=80)
    """A later reply is a fault, and so is a reading 15 ms older than this."""
    heartbeat: Heartbeat | None = None
    """Counters by which cranelab and a PLC each see that the other runs."""
    access: Access | None = None
    """For a PLC that wants an access code with each command."""

    @property
    def place(self) -> str:
        """Where it leads, for messages. It holds no secret."""
        raise NotImplementedError

    def peer(self) -> str:
        """A name that is the same for every link to this peer, however it is spelt."""
        raise NotImplementedError

    def check_address(self, address: Any, *, written: bool) -> None:
        """Raise `ValueError` for an address, of its own protocol, that this link cannot use."""

    def register_index(self, address: Any) -> int | None:
        """If the address is one 16-bit register, its place in its device, counted from 0."""
        return None


def tcp_peer(host: str, port: int) -> str:
    with contextlib.suppress(OSError, UnicodeError):
        host = socket.gethostbyname(host)
    return f"{host}:{port}"


class LinkError(Exception):
    """No sound answer came. After a write, that means unknown, and not undone."""


class Link(Protocol[A]):
    """An open connection to a drive or a PLC."""

    def read(self, addresses: Sequence[A]) -> Mapping[A, float]: ...

    def write(self, values: Mapping[A, float]) -> None:
        """Write them in the order given."""

    def is_the_emulator(self) -> bool:
        """Whether the peer says that it is cranelab's own emulator."""

    def close(self) -> None: ...


def refuse_non_finite(values: Mapping[A, float]) -> None:
    """A float register would carry NaN to the drive, and a bit would take it for true."""
    for address, value in values.items():
        if not math.isfinite(value):
            raise LinkError(f"{address}: {value} is not a number that can be sent")
