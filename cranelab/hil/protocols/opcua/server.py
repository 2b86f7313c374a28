"""A `Memory` as an OPC UA server's variables, with no security: it is for a bench."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from asyncua import Server, ua
from asyncua.common.callback import CallbackType

from cranelab.core.errors import MachineError
from cranelab.hil.protocols.opcua.address import NodeAddress
from cranelab.hil.protocols.opcua.config import OpcuaConfig
from cranelab.hil.servers.memory import Memory
from cranelab.hil.tags import Flag, Value
from cranelab.hil.wiring import Wiring

_KINDS = {Flag: (ua.VariantType.Boolean, bool), Value: (ua.VariantType.Float, float)}
_COUNTER = (ua.VariantType.Int16, int)

logging.getLogger("asyncua").addHandler(logging.NullHandler())


@asynccontextmanager
async def serve(
    wiring: Wiring, memory: Memory, host: str, *, any_port: bool = False
) -> AsyncIterator[int]:
    """Yields the port that it listens on: that of the link, or with `any_port` a free one."""
    [config] = wiring.links.values()
    assert isinstance(config, OpcuaConfig)
    server = Server()
    await server.init()
    server.set_server_name("cranelab emulator")
    server.set_endpoint(f"opc.tcp://{host}:{0 if any_port else config.port}")
    server.set_security_policy([ua.SecurityPolicyType.NoSecurity])
    server.allow_remote_admin(False)
    nodes = await _add_variables(server, wiring, memory)

    def addressed(event: Any, _: object) -> None:
        if event.is_external:
            memory.note_message(None)

    def received(event: Any, _: object) -> None:
        addressed(event, _)
        if event.is_external:
            memory.requests += 1
            pairs = zip(event.request_params.NodesToWrite, event.response_params, strict=True)
            memory.receive(
                {
                    nodes[one.NodeId]: float(one.Value.Value.Value or 0)
                    for one, status in pairs
                    if status.is_good() and nodes.get(one.NodeId) in memory.writable
                }
            )

    server.subscribe_server_callback(CallbackType.PostRead, addressed)
    server.subscribe_server_callback(CallbackType.PostWrite, received)
    try:
        await server.start()
    except OSError as error:
        raise MachineError(f"cannot listen on {config.url}: {error.strerror}") from None
    try:
        for endpoint in server.iserver.endpoints:  # they were described before it had a port
            endpoint.EndpointUrl = f"opc.tcp://{host}:{server.bserver.port}"
        yield server.bserver.port
    finally:
        await server.stop()


async def _add_variables(server: Server, wiring: Wiring, memory: Memory) -> dict[Any, NodeAddress]:
    def value(address: NodeAddress, kind: Any, cast: Any, *_: object) -> ua.DataValue:
        return ua.DataValue(ua.Variant(cast(memory.values[address]), kind))

    nodes: dict[Any, NodeAddress] = {}
    crane = None
    for wire in wiring.wires():
        address = wire.tag.address
        if not isinstance(address, NodeAddress) or address in nodes.values():
            continue
        uri, name = address.node.removeprefix("nsu=").split(";s=")
        index = await server.register_namespace(uri)
        kind, cast = _KINDS.get(type(wire.tag), _COUNTER)
        crane = crane or await server.nodes.objects.add_object(index, "Crane")
        node = await crane.add_variable(f"ns={index};s={name}", f"{index}:{name}", cast(0), kind)
        nodes[node.nodeid] = address
        if wire.written:
            await node.set_writable()
        else:
            server.set_attribute_value_callback(node.nodeid, partial(value, address, kind, cast))
    return nodes
