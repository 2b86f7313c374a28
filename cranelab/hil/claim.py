"""One rig has one commander."""

import contextlib
import hashlib
import socket
from collections.abc import Iterator

from cranelab.core.errors import MachineError
from cranelab.hil.wiring import Wiring


@contextlib.contextmanager
def claim(wiring: Wiring) -> Iterator[None]:
    """Keep other processes on this computer off the rig, until this one ends or is killed."""
    written = {wire.tag.link for wire in wiring.wires() if wire.written}
    places = {
        config.peer(): config.place for name, config in wiring.links.items() if name in written
    }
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
