"""An OPC UA link's section of a rig file."""

from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import model_validator

from cranelab.core.fields import Word
from cranelab.hil.fields import Name, Variable
from cranelab.hil.protocols.link import LinkConfig, tcp_peer
from cranelab.hil.protocols.opcua.address import NodeAddressConfig


class OpcuaConfig(LinkConfig):
    AREAS = NodeAddressConfig.AREAS
    FILES = ("certificate", "private_key", "server_certificate")
    ALWAYS_A_PLC = True  # whatever control words it passes on

    protocol: Literal["opcua"]
    """OPC UA, to a PLC."""
    url: Name
    """OPC UA: the server, as `opc.tcp://HOST:PORT`."""
    security: Word[Literal["none", "basic256sha256", "aes128sha256", "aes256sha256"]]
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

    @model_validator(mode="after")
    def _is_secure(self) -> Self:
        missing = [key for key in self.FILES if getattr(self, key) is None]
        if missing and self.security != "none":
            raise ValueError(f"{self.security} needs {', '.join(missing)}")
        _host_and_port(self.url)
        if (self.user is None) != (self.password_env is None):
            raise ValueError("give user and password_env together")
        if self.user and self.security == "none":
            raise ValueError("with security: none, anyone could read the password; choose a policy")
        return self

    @property
    def place(self) -> str:
        return self.url

    @property
    def port(self) -> int:
        return _host_and_port(self.url)[1]

    def peer(self) -> str:
        return tcp_peer(*_host_and_port(self.url))


def _host_and_port(url: str) -> tuple[str, int]:
    if "@" in url:
        raise ValueError("url may hold no login; give user and password_env")
    try:
        parts = urlsplit(url)
        if parts.scheme == "opc.tcp" and parts.hostname and parts.port:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise ValueError("write url as opc.tcp://HOST:PORT")


LINK_CONFIGS = (OpcuaConfig,)
