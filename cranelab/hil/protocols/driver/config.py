"""The section of a rig file that names the user's driver."""

import re
from typing import Any, Literal, Self

from pydantic import model_validator

from cranelab.hil.fields import Name
from cranelab.hil.protocols.driver.address import KeyAddressConfig
from cranelab.hil.protocols.link import LinkConfig

_SECRET = re.compile("passw|pwd|secret|token")


class DriverConfig(LinkConfig):
    AREAS = KeyAddressConfig.AREAS
    FILES = ("file",)

    protocol: Literal["driver"]
    """A class of your own."""
    kind: Name
    """Your driver: a class in `file`, or `package.module:Class`."""
    file: Name | None = None
    """Your driver: the Python file that has its class."""
    params: dict[str, Any] | None = None
    """Your driver: its keyword arguments. They are stored with each run, so hold no secrets."""

    @model_validator(mode="after")
    def _holds_no_secret(self) -> Self:
        if any(_SECRET.search(key) and not key.endswith("_env") for key in self.params or ()):
            raise ValueError("params are stored with each run; pass a secret's variable, as …_env")
        return self

    @property
    def place(self) -> str:
        return self.kind

    def peer(self) -> str:
        return f"{self.kind} {self.params}"


LINK_CONFIGS = (DriverConfig,)
