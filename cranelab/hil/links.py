"""A link of any registered protocol: reading its section of a rig file, and opening it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, Union, get_args

from pydantic import BaseModel, BeforeValidator, Field

from cranelab.core.fields import Word
from cranelab.hil.protocols.address import Address
from cranelab.hil.protocols.link import Link, LinkConfig
from cranelab.hil.protocols.registry import PROTOCOLS, Protocol

_PROTOCOLS: dict[type[LinkConfig], Protocol] = {
    config: protocol
    for protocol in PROTOCOLS.values()
    for config in protocol.module("config").LINK_CONFIGS
}
_CONFIGS = {get_args(one.model_fields["protocol"].annotation)[0]: one for one in _PROTOCOLS}
_KEYS_OF_ANY = {key for config in _PROTOCOLS for key in config.model_fields}


class _Discriminator(BaseModel):
    protocol: Word[Literal[tuple(_CONFIGS)]]  # type: ignore[valid-type]


def link_config(section: Any) -> LinkConfig:
    """Validate a link's section. Left to the union, each error's path would hold its tag."""
    if isinstance(section, LinkConfig):
        return section
    name = _Discriminator.model_validate(section).protocol
    others = _KEYS_OF_ANY - _CONFIGS[name].model_fields.keys()
    if strays := [key for key, value in section.items() if key in others and value is not None]:
        raise ValueError(f"{name} takes no {', '.join(strays)}")
    own = {key: value for key, value in section.items() if key not in others}
    return _CONFIGS[name].model_validate(own | {"protocol": name})


if TYPE_CHECKING:
    AnyLinkConfig = LinkConfig
else:
    AnyLinkConfig = Annotated[
        Union[*_PROTOCOLS], Field(discriminator="protocol"), BeforeValidator(link_config)
    ]


def protocol_of(config: LinkConfig) -> Protocol:
    return _PROTOCOLS[type(config)]


def open_link(
    config: LinkConfig, reads: Sequence[Address], writes: Sequence[Address]
) -> Link[Address]:
    """Connect, and write nothing. Raises `LinkError`, or `InputError` for a file or a secret."""
    link: Link[Address] = protocol_of(config).module("client").open_link(config, reads, writes)
    return link
