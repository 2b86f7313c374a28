"""The OPC UA client. It polls: servers slow subscriptions down as they please."""

import asyncio
import contextlib
import logging
from collections.abc import Collection, Coroutine, Mapping, Sequence
from pathlib import Path
from typing import Any

from asyncua import Client, ua
from asyncua.crypto import security_policies, uacrypto
from cryptography import x509

from cranelab.core.errors import InputError
from cranelab.hil.fields import secret
from cranelab.hil.protocols.link import EMULATOR_URI, Link, LinkError, refuse_non_finite
from cranelab.hil.protocols.opcua.address import NodeAddress
from cranelab.hil.protocols.opcua.config import OpcuaConfig

Values = Mapping[NodeAddress, float]

_CONNECT_S, _CLOSE_S = 5.0, 0.5
_SESSION_MS = 10_000  # a PLC has few sessions, and keeps a killed client's for this long
_POLICIES = {
    "basic256sha256": security_policies.SecurityPolicyBasic256Sha256,
    "aes128sha256": security_policies.SecurityPolicyAes128Sha256RsaOaep,
    "aes256sha256": security_policies.SecurityPolicyAes256Sha256RsaPss,
}
_TYPES = ua.VariantType
_WHOLE = {
    **{
        getattr(_TYPES, f"Int{bits}"): range(-(2 ** (bits - 1)), 2 ** (bits - 1))
        for bits in (16, 32, 64)
    },
    **{getattr(_TYPES, f"UInt{bits}"): range(2**bits) for bits in (16, 32, 64)},
    _TYPES.SByte: range(-128, 128),
    _TYPES.Byte: range(256),
}
_NUMBERS = {_TYPES.Boolean, _TYPES.Float, _TYPES.Double, *_WHOLE}
_LARGEST_FLOAT = 3.4e38
# How servers show a tag that has not been written yet.
_UNSET = (ua.StatusCodes.BadWaitingForInitialData, ua.StatusCodes.UncertainInitialValue)
_OF_THE_LOGIN = (
    ua.uaerrors.BadUserAccessDenied,
    ua.uaerrors.BadIdentityTokenRejected,
    ua.uaerrors.BadIdentityTokenInvalid,
)

logging.getLogger("asyncua").addHandler(logging.NullHandler())


def open_link(
    config: OpcuaConfig, reads: Sequence[NodeAddress], writes: Sequence[NodeAddress]
) -> Link[NodeAddress]:
    return OpcuaLink(config, reads, writes)


class OpcuaLink:
    """A session whose event loop runs only inside a call, on the caller's thread."""

    def __init__(
        self, config: OpcuaConfig, reads: Sequence[NodeAddress], writes: Sequence[NodeAddress]
    ) -> None:
        self._timeout_s = config.timeout_ms / 1000
        self._runner = asyncio.Runner()
        self._client = Client(config.url, timeout=_CONNECT_S)
        self._client.name = self._client.description = "cranelab"
        self._client.session_timeout = _SESSION_MS
        self._nodes: dict[NodeAddress, ua.NodeId] = {}
        self._types: dict[NodeAddress, ua.VariantType] = {}
        try:
            self._run(self._connect(config, reads, writes), _CONNECT_S)
        except BaseException:
            self.close()
            raise

    def read(self, addresses: Sequence[NodeAddress]) -> Values:
        found = self._run(self._attributes(addresses, ua.AttributeIds.Value), self._timeout_s)
        _refuse_bad(addresses, [one.StatusCode for one in found])
        try:
            return {at: float(one.Value.Value) for at, one in zip(addresses, found, strict=True)}
        except (TypeError, ValueError):
            raise LinkError("a tag no longer holds a number") from None

    def write(self, values: Values) -> None:
        refuse_non_finite(values)
        # In the tag's own type, and with no timestamp: PLCs refuse anything else.
        data = [ua.DataValue(self._variant(*pair)) for pair in values.items()]
        request = self._client.uaclient.write_attributes([self._nodes[at] for at in values], data)
        _refuse_bad(list(values), self._run(request, self._timeout_s))

    def is_the_emulator(self) -> bool:
        return EMULATOR_URI in self._run(self._client.get_namespace_array(), _CONNECT_S)

    def close(self) -> None:
        with contextlib.suppress(LinkError):
            self._run(self._client.disconnect(), _CLOSE_S)
        self._runner.close()

    def _run(self, work: Coroutine[Any, Any, Any], timeout_s: float) -> Any:
        try:
            return self._runner.get_loop().run_until_complete(asyncio.wait_for(work, timeout_s))
        except TimeoutError:
            raise LinkError(f"no reply came in {1000 * timeout_s:g} ms") from None
        except ua.UaStatusCodeError as error:
            raise LinkError(f"the server says {ua.StatusCode(error.code).name}") from None
        except (OSError, ua.UaError, asyncio.CancelledError) as error:
            raise LinkError(f"no connection ({type(error).__name__}: {error})") from None

    async def _connect(
        self, config: OpcuaConfig, reads: Sequence[NodeAddress], writes: Sequence[NodeAddress]
    ) -> None:
        if config.user and config.password_env:
            self._client.set_user(config.user)
            self._client.set_password(secret(config.password_env))
        if config.security != "none":
            await self._secure(config)
        try:
            await self._client.connect()
        except (ua.UaError, ConnectionResetError) as error:
            if config.security == "none" or isinstance(error, _OF_THE_LOGIN):
                raise
            raise LinkError(
                f"no secure session ({type(error).__name__}); check that server_certificate is"
                " this server's, and that it trusts our certificate and offers this policy"
            ) from None
        namespaces, addresses = await self._client.get_namespace_array(), [*reads, *writes]
        self._nodes = {address: _node(address.node, namespaces) for address in addresses}
        found = await self._attributes(addresses, ua.AttributeIds.Value)
        _refuse_bad(addresses, [one.StatusCode for one in found], _UNSET)
        declared = await self._attributes(addresses, ua.AttributeIds.DataType)
        for address, value, kind in zip(addresses, found, declared, strict=True):
            node = kind.Value.Value
            built_in = node.NamespaceIndex == 0 and node.Identifier in range(1, 13)
            self._types[address] = _TYPES(node.Identifier) if built_in else value.Value.VariantType
            if self._types[address] not in _NUMBERS or value.Value.is_array:
                raise LinkError(f"{address} is not a single number or a Boolean")
        levels = await self._attributes(writes, ua.AttributeIds.UserAccessLevel) if writes else []
        may_write = ua.AccessLevel.CurrentWrite.mask
        if barred := [
            at for at, it in zip(writes, levels, strict=True) if not it.Value.Value & may_write
        ]:
            raise LinkError(f"this login may not write {', '.join(one.node for one in barred)}")

    async def _secure(self, config: OpcuaConfig) -> None:
        """The server's certificate is the rig file's, never one that the network offers."""
        password = secret(config.key_password_env) if config.key_password_env else None
        own, key, servers = (
            Path(file or "")
            for file in (config.certificate, config.private_key, config.server_certificate)
        )
        try:
            names = (await uacrypto.load_certificate(own)).extensions.get_extension_for_class(
                x509.SubjectAlternativeName
            )
            [uri, *_] = names.value.get_values_for_type(x509.UniformResourceIdentifier)
            self._client.application_uri = uri
            policy = _POLICIES[config.security]
            await self._client.set_security(policy, own, key, password, str(servers))
        except OSError as error:
            raise InputError(f"{error.filename}: {error.strerror}") from None
        except (ValueError, TypeError, x509.ExtensionNotFound):
            raise InputError(
                f"{own}, {key}, {servers}: one of these cannot be used; each is .pem or .der, our"
                " certificate needs an application URI, and a locked key needs key_password_env"
            ) from None

    def _attributes(
        self, addresses: Sequence[NodeAddress], attribute: ua.AttributeIds
    ) -> Coroutine[Any, Any, Any]:
        nodes = [self._nodes[address] for address in addresses]
        return self._client.uaclient.read_attributes(nodes, attribute)

    def _variant(self, address: NodeAddress, value: float) -> ua.Variant:
        kind = self._types[address]
        if kind == _TYPES.Float and abs(value) > _LARGEST_FLOAT:
            raise LinkError(f"{address}: the value does not fit in Float")
        if kind not in _WHOLE:
            return ua.Variant(bool(value) if kind == _TYPES.Boolean else float(value), kind)
        if round(value) not in _WHOLE[kind]:
            raise LinkError(f"{address}: the value does not fit in {kind.name}")
        return ua.Variant(round(value), kind)


def _node(text: str, namespaces: Sequence[str]) -> ua.NodeId:
    uri, name = text[4:].split(";", 1) if text.startswith("nsu=") else (namespaces[0], text)
    if uri not in namespaces:
        raise LinkError(f"the server has no namespace {uri}; it has {', '.join(namespaces)}")
    if name.startswith("s="):  # which may hold any character
        return ua.NodeId(name[2:], namespaces.index(uri), ua.NodeIdType.String)
    try:
        return ua.NodeId.from_string(f"ns={namespaces.index(uri)};{name}")
    except ua.UaError:
        raise LinkError(f"{text} is not a node's identifier") from None


def _refuse_bad(
    addresses: Sequence[NodeAddress], codes: Sequence[Any], allowed: Collection[int] = ()
) -> None:
    """A request is not all or nothing: each tag has its own status."""
    pairs = zip(addresses, codes, strict=True)
    if bad := [
        (at, code) for at, code in pairs if not code.is_good() and code.value not in allowed
    ]:
        raise LinkError(", ".join(f"{address.node}: {code.name}" for address, code in bad))
