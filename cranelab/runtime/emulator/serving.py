"""What `cranelab serve` does."""

import asyncio
import ipaddress
import socket
from collections.abc import Callable, Sequence
from pathlib import Path

from PIL import Image

from cranelab.core.errors import InputError
from cranelab.hil.protocols.registry import DEFAULT_SERVED, ServedProtocol
from cranelab.hil.servers.rtsp import find_mediamtx, free_port
from cranelab.results import folder as folders
from cranelab.results.result import Result
from cranelab.results.run_log import log_verdict, run_log
from cranelab.runtime.emulator.emulator import Emulator
from cranelab.runtime.emulator.equipment import USUAL, Equipment
from cranelab.runtime.emulator.rig_file import LOOPBACK, RIG
from cranelab.runtime.emulator.streams import mounts, reference_file, rig_keys
from cranelab.runtime.interrupts import on_signals
from cranelab.runtime.live.clock import spare_the_loop_from_collection
from cranelab.scenarios import load_scenario
from cranelab.scenarios.document import as_yaml
from cranelab.scenarios.nominal_guard import with_a_rigs_poles
from cranelab.scenarios.rig import Rig
from cranelab.sim.scene import RendererChoice

__all__ = ["RIG", "serve"]


@run_log()
def serve(
    scenario: str | Path,
    overrides: Sequence[str] = (),
    *,
    out: str | Path,
    seed: int | None = None,
    protocol: ServedProtocol = DEFAULT_SERVED,
    host: str = LOOPBACK,
    port: int = 0,
    rtsp_port: int = 0,
    renderer: RendererChoice = "auto",
    equipment: Equipment = USUAL,
    on_ready: Callable[[Emulator], None] = lambda emulator: None,
) -> Result:
    """Writes `rig.yaml` once it is ready, and `result.json` at the end. Port 0 is any free one."""
    loaded, out = with_a_rigs_poles(load_scenario(scenario, overrides, seed=seed)), Path(out)
    with folders.writing(out):
        folders.refuse_if_used(out)
    try:
        named = socket.gethostname() if ipaddress.IPv4Address(host).is_unspecified else host
    except ValueError:
        raise InputError(f"--host {host[:60]}: give an IPv4 address of this computer") from None
    if streamed := mounts(loaded):
        find_mediamtx()
    if odd := [
        name for name, it in streamed.items() if it.lens.width_px % 2 or it.lens.height_px % 2
    ]:
        raise InputError(f"{odd[0]}: H.264 needs an even width and height in size_px")
    rtsp_port = rtsp_port or free_port(host)
    port, ideal_port = port or free_port(host), free_port(host)
    keys = rig_keys(loaded, protocol, named, port, rtsp_port, ideal_port, equipment)
    emulator = Emulator(loaded, Rig.model_validate(keys), equipment)

    def ready() -> None:
        with folders.writing(out):
            folders.make(loaded, out)
            for name, picture in emulator.references.items():
                Image.fromarray(picture).save(out / reference_file(name))
            # Whoever waits for the file must not find half of it.
            folders.write_new(unfinished := out / f".{RIG}", as_yaml(keys))
            unfinished.rename(out / RIG)
        spare_the_loop_from_collection()
        on_ready(emulator)

    with on_signals(lambda name: setattr(emulator, "ending", True)):
        asyncio.run(emulator.run(host, rtsp_port, renderer, ready))
        if not (out / RIG).exists():
            raise KeyboardInterrupt("it was not yet ready")
        log_verdict(result := emulator.result())
        with folders.writing(out / folders.RESULT):
            folders.write_new(out / folders.RESULT, result.model_dump_json(indent=2) + "\n")
    return result
