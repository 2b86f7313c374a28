"""One rig has one commander."""

import contextlib
import hashlib
import os
import socket
from collections.abc import Iterator
from urllib.parse import urlsplit

from cranelab.core.errors import MachineError
from cranelab.hil.links.keys import LinkConfig
from cranelab.hil.wiring import Wiring


@contextlib.contextmanager
def claim(wiring: Wiring) -> Iterator[None]:
    """Against others on this computer. It ends with the process, even a killed one."""
    written = {wire.tag.link for wire in wiring.wires() if wire.written}
    places = {_place(keys): keys.place for name, keys in wiring.links.items() if name in written}
    with contextlib.ExitStack() as held:
        for place, shown in places.items():
            # A name in Linux's abstract namespace, on which nothing listens.
            name = f"\0cranelab-{hashlib.sha256(place.encode()).hexdigest()[:32]}"
            try:
                held.enter_context(socket.socket(socket.AF_UNIX)).bind(name)
            except OSError:
                cause = f"another cranelab already commands {shown}"
                raise MachineError(f"{cause}; one rig has one commander") from None
        yield


def _place(keys: LinkConfig) -> str:
    if keys.device or keys.kind:
        return os.path.realpath(keys.device) if keys.device else f"{keys.kind} {keys.params}"
    url = urlsplit(keys.url or "")
    host = keys.host or url.hostname or ""
    with contextlib.suppress(OSError, UnicodeError):
        host = socket.gethostbyname(host)
    return f"{host}:{keys.port or url.port}"
