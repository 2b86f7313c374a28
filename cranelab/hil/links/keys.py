"""The `links` section of a rig file."""

import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from cranelab.core.fields import Number, Section, Whole, Word, require_keys
from cranelab.hil.tags import MODBUS_AREAS, Address, Name, Tag, Unit

HEARTBEAT_S = 0.04  # a PLC's counter changes at least this often
_SECRET = re.compile("passw|pwd|secret|token")
_MODBUS = ("address_base", "word_order")
_CERTIFICATES = ("certificate", "private_key", "server_certificate")
# For each protocol: the keys that it needs, and those that it may also have.
_KEYS = {
    "modbus-tcp": (("host", "port", *_MODBUS), ("unit",)),
    "modbus-rtu": (("device", "baud", "parity", "stop_bits", *_MODBUS), ("unit",)),
    "opcua": (("url", "security"), (*_CERTIFICATES, "key_password_env", "user", "password_env")),
    "driver": (("kind",), ("file", "params")),
}
_OF_ANY = ("protocol", "timeout_ms", "heartbeat", "access")
_AREAS = {"modbus-tcp": MODBUS_AREAS, "modbus-rtu": MODBUS_AREAS, "opcua": ("node",)}
_FIRST_OF_AREA = {"coil": 0, "discrete": 1, "input": 3, "holding": 4}


def _is_a_variables_name(name: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,99}", name):
        raise ValueError("give the name of an environment variable, in capitals, not the secret")
    return name


Variable = Annotated[str, AfterValidator(_is_a_variables_name)]
Host = Annotated[str, Field(pattern=r"^[\w.:-]+$", max_length=253)]
Port = Annotated[Whole, Field(ge=1, le=65535)]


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
    protocol: Word[Literal["modbus-tcp", "modbus-rtu", "opcua", "driver"]]
    """How the drive or PLC is reached. `driver` is a class of your own."""
    timeout_ms: Number = Field(default=60.0, ge=5, le=80)
    """A later reply is a fault, and so is a reading 15 ms older than this."""
    heartbeat: Heartbeat | None = None
    """Counters by which cranelab and a PLC each see that the other runs."""
    access: Access | None = None
    """For a PLC that wants an access code with each command."""
    host: Host | None = None
    """Modbus TCP: the server's name or address."""
    port: Port | None = None
    """Modbus TCP: the server's port."""
    device: Annotated[str, Field(pattern=r"^[^:]+$|^/", max_length=1000)] | None = None
    """Modbus RTU: the serial port's path."""
    baud: Annotated[Whole, Field(ge=1200, le=4_000_000)] | None = None
    """Modbus RTU: the line's bits a second."""
    parity: Word[Literal["none", "even", "odd"]] | None = None
    """Modbus RTU: the line's parity."""
    stop_bits: Literal[1, 2] | None = None
    """Modbus RTU: the line's stop bits."""
    unit: Unit | None = None
    """Modbus: the unit of the tags that name none, themselves or in their section."""
    address_base: Literal[0, 1, 40001, 400001] | None = None
    """Modbus: the number that you give the first holding register."""
    word_order: Word[Literal["high-first", "low-first"]] | None = None
    """Modbus: which half of a 32-bit value is in its first register."""
    url: Name | None = None
    """OPC UA: the server, as `opc.tcp://HOST:PORT`."""
    security: Word[Literal["none", "basic256sha256", "aes128sha256", "aes256sha256"]] | None = None
    """OPC UA: the policy. Any but `none` signs and encrypts."""
    certificate: Name | None = None
    """OPC UA: our certificate, a .pem or .der file with an application URI."""
    private_key: Name | None = None
    """OPC UA: the file of our certificate's key."""
    server_certificate: Name | None = None
    """OPC UA: the file of the server's certificate. No other is trusted."""
    key_password_env: Variable | None = None
    """OPC UA: the environment variable that holds the password of `private_key`."""
    user: Name | None = None
    """OPC UA: the name to log in with. It needs a `security` other than `none`."""
    password_env: Variable | None = None
    """OPC UA: the environment variable that holds the password of `user`."""
    kind: Name | None = None
    """Your driver: a class in `file`, or `package.module:Class`."""
    file: Name | None = None
    """Your driver: the Python file that has its class."""
    params: dict[str, Any] | None = None
    """Your driver: its keyword arguments. They are stored with each run, so hold no secrets."""

    @model_validator(mode="after")
    def _fits_its_protocol(self) -> Self:
        needed, allowed = _KEYS[self.protocol]
        if self.security not in (None, "none"):
            needed = (*needed, *_CERTIFICATES)
        require_keys(self, self.protocol, needed, (*allowed, *_OF_ANY))
        if any(_SECRET.search(key) and not key.endswith("_env") for key in self.params or ()):
            raise ValueError("params are stored with each run; pass a secret's variable, as …_env")
        if self.url is not None:
            _check_url(self.url)
        if (self.user is None) != (self.password_env is None):
            raise ValueError("give user and password_env together")
        if self.user and self.security == "none":
            raise ValueError("with security: none, anyone could read the password; choose a policy")
        return self

    @property
    def areas(self) -> tuple[str, ...]:
        return _AREAS.get(self.protocol, ("key",))

    @property
    def place(self) -> str:
        """Where it leads. It holds no secret."""
        return self.url or self.device or self.kind or f"{self.host}:{self.port}"

    def on_the_wire(self, address: Address) -> int:
        """A Modbus address as it is sent, counted from 0. Raises `ValueError`."""
        base, at, first = int(self.address_base or 0), int(address.at), _FIRST_OF_AREA[address.area]
        if base > 1:
            base = first * (base // 4) + 1
        elif first and any(first * size < at < (first + 1) * size for size in (10**4, 10**5)):
            raise ValueError(
                f"{at} looks like a manual's number, but address_base is {base}; to number"
                " registers as a manual does, set address_base to 40001 or 400001"
            )
        most = 9999 if self.address_base == 40001 else 65536
        if not 0 <= at - base <= most - address.words:
            span = f"{base} to {base + most - address.words}"
            raise ValueError(f"with address_base {self.address_base}, {address.area} is {span}")
        return at - base


def _check_url(url: str) -> None:
    if "@" in url:
        raise ValueError("url may hold no login; give user and password_env")
    try:
        parts = urlsplit(url)
        sound = parts.scheme == "opc.tcp" and parts.hostname and parts.port
    except ValueError:
        sound = False
    if not sound:
        raise ValueError("write url as opc.tcp://HOST:PORT")
