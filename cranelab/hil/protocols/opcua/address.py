"""An OPC UA node."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Self

from pydantic import model_validator

from cranelab.hil.fields import Name
from cranelab.hil.protocols.address import Address, AddressConfig

_NODE = re.compile(r"(nsu=[^;]+;)?(i=\d+|[sgb]=.+)")


@dataclass(frozen=True, slots=True)
class NodeAddress(Address):
    node: str

    def __str__(self) -> str:
        return f"node {self.node}"

    @property
    def cells(self) -> Sequence[Hashable]:
        return [self.node]


class NodeAddressConfig(AddressConfig):
    AREAS = ("node",)

    node: Name | None = None
    """An OPC UA node, as `nsu=NAMESPACE-URI;s=NAME`. Its type is read from the server."""

    @model_validator(mode="after")
    def _node_names_its_namespace(self) -> Self:
        if self.node and not _NODE.fullmatch(self.node):
            cause = "a namespace's index can change, so " if self.node.startswith("ns=") else ""
            raise ValueError(f"{cause}write the node as nsu=NAMESPACE-URI;s=NAME")
        return self

    def to_address(self, link: str) -> NodeAddress:
        assert self.node is not None
        return NodeAddress(link, self.node)


ADDRESS_CONFIG = NodeAddressConfig
