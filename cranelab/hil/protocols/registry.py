"""The list of protocols. To add one, write its folder and give it a line in `PROTOCOLS`.

A folder has these modules. Each is imported when it is first needed, so a protocol's library is
loaded only to talk to a rig or to serve one.

    address  `ADDRESS_CONFIG`: the `AddressConfig` with the keys that it adds to a tag
    config   `LINK_CONFIGS`: a `LinkConfig` for each value of a link's `protocol`
    client   `open_link(config, reads, writes)`, which gives a `Link`
    layout   `layout(host, port, axes, cia402_mode)`: the emulator's signals, as in a rig file
    server   `serve(wiring, memory, host, any_port=)`, which serves them and gives its port
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Literal, NamedTuple


class Protocol(NamedTuple):
    package: str
    is_served: bool  # by the emulator, so that it needs `layout` and `server`

    def module(
        self, name: Literal["address", "config", "client", "layout", "server"]
    ) -> ModuleType:
        return import_module(f"{self.package}.{name}")


PROTOCOLS = {
    "modbus": Protocol("cranelab.hil.protocols.modbus", is_served=True),
    "opcua": Protocol("cranelab.hil.protocols.opcua", is_served=True),
    "driver": Protocol("cranelab.hil.protocols.driver", is_served=False),
}

SERVED = tuple(name for name, protocol in PROTOCOLS.items() if protocol.is_served)
DEFAULT_SERVED = SERVED[0]

if TYPE_CHECKING:
    ServedProtocol = str
else:
    ServedProtocol = Literal[SERVED]
